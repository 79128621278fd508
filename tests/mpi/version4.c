/* What MPI 4 added, for two ranks. The first argument chooses a part. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows none of these routines. */
#if MPI_VERSION >= 4
static int rank, other;
static char out[256], in[256];

/* Each rank sends 1, 2, 4 and 8 bytes with one tag, so a message that is missed would shift the rest. */
static void mixed_forms(void)
{
    MPI_Request request;
    MPI_Sendrecv_c(out, 1, MPI_CHAR, other, 5, in, 99, MPI_CHAR, other, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, 2, MPI_CHAR, other, 6, in, 99, MPI_CHAR, other, 6, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 4, MPI_CHAR, other, 6, in, 99, MPI_CHAR, other, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace_c(in, 8, MPI_CHAR, other, 6, other, 6, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allgatherv_c(out, 3 + 2 * rank, MPI_CHAR, in, (const MPI_Count[]){3, 5}, (const MPI_Aint[]){0, 3},
                     MPI_CHAR, MPI_COMM_WORLD);
}

static void start_by_rank(MPI_Request requests[2])
{
    MPI_Start(&requests[rank]);
    MPI_Start(&requests[other]);
}

static void free_both(MPI_Request requests[2])
{
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Rank 1 sends 16 and 48 bytes, twice. */
static void partitions(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        if (rank == 1)
            MPI_Psend_init(out, 2, 8 + 16 * i, MPI_CHAR, 0, 5, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[i]);
        else
            MPI_Precv_init(in + 16 * i, 2, 8 + 16 * i, MPI_CHAR, 1, 5, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    }
    for (int round = 0; round < 2; round++) {
        start_by_rank(requests);
        for (int i = 0; rank == 1 && i < 2; i++)
            MPI_Pready_range(0, 1, requests[i]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    free_both(requests);
}

static void persistent_collectives(void)
{
    MPI_Request requests[2];
    int sum;
    MPI_Bcast_init(in, 9, MPI_CHAR, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Allreduce_init_c(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    start_by_rank(requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    free_both(requests);
}

static void wildcard(void)
{
    MPI_Request request;
    MPI_Isendrecv(out, 1, MPI_CHAR, other, 1, in, 9, MPI_CHAR, other, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 2, MPI_CHAR, other, 1, in, 9, MPI_CHAR, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "session") == 0) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
        return MPI_Session_finalize(&session);
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    if (strcmp(argv[1], "wildcard") == 0) {
        wildcard();
    } else {
        mixed_forms();
        partitions();
        persistent_collectives();
    }
    return MPI_Finalize();
}
#else
/* Open MPI 4 has persistent collectives under names of its own. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
    MPI_Request request;
    MPIX_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    fclose(fopen("has-extension", "w"));
#endif
    return MPI_Finalize();
}
#endif
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
