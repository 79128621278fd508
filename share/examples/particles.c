/* particles: an MPI program with a load imbalance, to try evt-record and evt-report on.
 *
 *     mpicc -g -O2 particles.c -o particles
 *     mpirun -np 2 evt-record --sample -o run/ ./particles
 *     evt-report run/
 *
 * The last rank has three times as many particles as each of the others. With the argument "even", the same
 * particles are shared out evenly, which shows what the fix really gains. */
#include <mpi.h>
#include <string.h>

enum { STEPS = 40, PARTICLES = 2000000, CELLS = 1000000, CROWDING = 3 };

static double push_particles(long count, double energy)
{
    for (long particle = 0; particle < count; particle++)
        energy += 1 / (1 + energy);
    return energy;
}

static double solve_field(double energy)
{
    for (long cell = 0; cell < CELLS; cell++)
        energy -= 1 / (2 + energy);
    return energy;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    long count = rank == ranks - 1 ? CROWDING * PARTICLES : PARTICLES;
    if (argc > 1 && strcmp(argv[1], "even") == 0)
        count = (long)PARTICLES * (ranks - 1 + CROWDING) / ranks;

    double energy = 0;
    for (int step = 0; step < STEPS; step++) {
        energy = solve_field(push_particles(count, energy));
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
