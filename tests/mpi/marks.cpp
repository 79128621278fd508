// The header of marks in C++, and a call site whose name is mangled.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include "evt_marks.h"

namespace solver
{
__attribute__((noinline)) void step(int number)
{
    evt_region_begin("step");
    MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
    evt_region_end("step");
}
} // namespace solver

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    solver::step(argc);
    MPI_Finalize();
}
