#include "record/mpi/clock.h"

#include "record/tick_clock.h"

enum { EXCHANGES = 8 };

/* The parent's own clock, and its offset from rank 0's. */
struct reply {
    int64_t time, offset;
};

static void answer(MPI_Comm comm, int child, int64_t offset)
{
    for (int i = 0; i < EXCHANGES; i++) {
        PMPI_Recv(NULL, 0, MPI_BYTE, child, 0, comm, MPI_STATUS_IGNORE);
        struct reply reply = {clock_read(CLOCK_MONOTONIC), offset};
        PMPI_Send(&reply, 2, MPI_INT64_T, child, 0, comm);
    }
}

/* The parent read its clock between question and answer, which bounds the offset from both sides. */
static int64_t ask(MPI_Comm comm, int parent)
{
    int64_t lowest = INT64_MIN;
    int64_t highest = INT64_MAX;
    struct reply reply = {0};
    for (int i = 0; i < EXCHANGES; i++) {
        int64_t asked = clock_read(CLOCK_MONOTONIC);
        PMPI_Send(NULL, 0, MPI_BYTE, parent, 0, comm);
        PMPI_Recv(&reply, 2, MPI_INT64_T, parent, 0, comm, MPI_STATUS_IGNORE);
        lowest = max_i64(lowest, reply.time - clock_read(CLOCK_MONOTONIC));
        highest = min_i64(highest, reply.time - asked);
    }
    /* Ranks on one host share a clock, and an estimate would only add its error. */
    if (lowest <= 0 && highest >= 0)
        return reply.offset;
    int64_t root_lowest = reply.offset + lowest;
    int64_t root_highest = reply.offset + highest;
    return root_lowest <= 0 && root_highest >= 0 ? 0 : root_lowest + (root_highest - root_lowest) / 2;
}

/* A binomial tree in which a rank's parent is near it, and so as a rule on the same host. */
int64_t clock_offset(MPI_Comm comm, int rank, int size)
{
    int64_t offset = rank ? ask(comm, rank & (rank - 1)) : 0;
    for (int distance = 1 << 30; distance > 0; distance /= 2)
        if ((rank == 0 || distance < (rank & -rank)) && distance < size - rank)
            answer(comm, rank + distance, offset);
    return offset;
}
