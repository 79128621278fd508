/* Runs of four ranks with one planted fault each, and the same runs without it, to hold findings against.
 *
 *     planted                  lists each fault, its culprits and the function that it lies in
 *     planted FAULT [fixed]    prints the seconds from MPI_Init to MPI_Finalize
 *
 * Work is sleep, so that the figures stay steady on a machine with fewer cores than ranks. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 4, ROUNDS = 8, HUGE_MESSAGE = 32 << 20 };

static int rank;
static bool fixed;
static double out, in;
static char *outgoing, *incoming;

static void work(int milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
}

/* 80 ms over all ranks. */
static void lopsided(int culprit)
{
    work(fixed ? 20 : rank == culprit ? 56 : 8);
}

static void healthy_halo(void)
{
    for (int round = 0; round < 3 * ROUNDS; round++) {
        work(20);
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, (rank + 1) % RANKS, 0, &in, 1, MPI_DOUBLE,
                     (rank + RANKS - 1) % RANKS, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* The tests only keep MPI going, and the time between them is work. */
static void healthy_overlap(void)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        MPI_Request request;
        int done = 0;
        MPI_Irecv(&in, 1, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD, &request);
        for (int piece = 0; piece < 24; piece++) {
            work(1);
            if (piece == 4 + 12 * (rank % 2))
                MPI_Send(&out, 1, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The ranks stand in a line, so those at its ends make other calls. There is no collective. */
static void exchange_halo(void)
{
    MPI_Request requests[4];
    double edges[2];
    int count = 0;
    if (rank > 0) {
        MPI_Irecv(&edges[0], 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, &requests[count++]);
        MPI_Isend(&out, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, &requests[count++]);
    }
    if (rank < RANKS - 1) {
        MPI_Irecv(&edges[1], 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD, &requests[count++]);
        MPI_Isend(&out, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD, &requests[count++]);
    }
    MPI_Status statuses[4];
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it ignores the count. */
    MPI_Waitall(count, requests, statuses);
}

static void halo_steady(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        lopsided(3);
        exchange_halo();
    }
}

static void halo_moving(void)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        lopsided(round % RANKS);
        exchange_halo();
    }
}

static void two_culprits(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(fixed ? 30 : rank % 2 ? 50 : 10);
        MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void serial_root(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        work(fixed ? 10 : rank == 0 ? 40 : 0);
        MPI_Bcast(&out, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        work(20);
        MPI_Reduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    }
}

/* Rank 0 works through every result itself, and the others wait for their next task. */
static void busy_master(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (rank > 0) {
            work(fixed ? 16 : 4);
            MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Recv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        for (int task = 1; rank == 0 && task < RANKS; task++) {
            MPI_Status status;
            MPI_Recv(&in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
            work(fixed ? 4 : 16);
            MPI_Send(&out, 1, MPI_DOUBLE, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
        }
    }
}

static void take_turns(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < RANKS; turn++) {
            work(turn == (fixed ? 0 : rank) ? 15 : 0);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
}

/* A sweep in three blocks, which each rank begins only once the one before it has done that block. */
static void wavefront(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int block = 0; block < 3; block++) {
            work(fixed ? 10 : 0);
            if (rank > 0)
                MPI_Recv(&in, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            work(fixed ? 0 : 10);
            if (rank < RANKS - 1)
                MPI_Send(&out, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void split_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    for (int round = 0; round < ROUNDS; round++) {
        lopsided(2);
        MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, half);
    }
    MPI_Comm_free(&half);
}

static void duplication(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm copy;
        lopsided(0);
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Comm_free(&copy);
    }
}

static void sleepy_polling(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test completes the request. */
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        int done = 0;
        lopsided(1);
        MPI_Iallreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        for (MPI_Test(&request, &done, MPI_STATUS_IGNORE); !done; usleep(200))
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static void probing(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        lopsided(2);
        for (int peer = 0; rank == 2 && peer < RANKS; peer++)
            MPI_Send(&out, 1, MPI_DOUBLE, peer == 2 ? MPI_PROC_NULL : peer, 0, MPI_COMM_WORLD);
        for (int found = rank == 2; !found; usleep(200))
            MPI_Iprobe(2, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (rank != 2)
            MPI_Recv(&in, 1, MPI_DOUBLE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void slow_pair(void)
{
    for (int round = 0; round < 10 * ROUNDS; round++) {
        work(!fixed && rank >= 2 && round >= 5 * ROUNDS && round < 8 * ROUNDS ? 15 : 5);
        exchange_halo();
    }
}

static void slow_machine(void)
{
    for (int round = 0; round < 10 * ROUNDS; round++) {
        work(!fixed && round >= 2 * ROUNDS && round < 5 * ROUNDS ? 15 : 5);
        MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void huge_messages(void)
{
    for (int round = 0; round < 5 * ROUNDS; round++) {
        work(5);
        if (rank < 2)
            MPI_Sendrecv(outgoing, fixed ? 8 : HUGE_MESSAGE, MPI_CHAR, rank ^ 1, 0, incoming, HUGE_MESSAGE,
                         MPI_CHAR, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

#define FAULT(name, culprits, function)                                                                      \
    {                                                                                                        \
#name, culprits, #function, name                                                                     \
    }

static const struct fault {
    const char *name, *culprits, *function;
    void (*run)(void);
} faults[] = {
    FAULT(healthy_halo, "-", -),
    FAULT(healthy_overlap, "-", -),
    FAULT(halo_steady, "3", exchange_halo),
    FAULT(halo_moving, "0,1,2,3", exchange_halo),
    FAULT(two_culprits, "1,3", two_culprits),
    FAULT(serial_root, "0", serial_root),
    FAULT(busy_master, "0", busy_master),
    FAULT(take_turns, "0,1,2,3", take_turns),
    FAULT(wavefront, "0,1,2", wavefront),
    FAULT(split_halves, "2", split_halves),
    FAULT(duplication, "0", duplication),
    FAULT(sleepy_polling, "1", sleepy_polling),
    FAULT(probing, "2", probing),
    FAULT(slow_pair, "2,3", exchange_halo),
    FAULT(slow_machine, "0,1,2,3", slow_machine),
    FAULT(huge_messages, "0,1", huge_messages),
    {0},
};

int main(int argc, char **argv)
{
    const struct fault *fault = faults;
    for (; fault->name && (argc < 2 || strcmp(fault->name, argv[1]) != 0); fault++)
        if (argc < 2)
            printf("%s %s %s\n", fault->name, fault->culprits, fault->function);
    if (!fault->name)
        return argc < 2 ? EXIT_SUCCESS : EXIT_FAILURE;
    fixed = argc > 2;
    if (fault->run == huge_messages) {
        outgoing = memset(malloc(HUGE_MESSAGE), 1, HUGE_MESSAGE);
        incoming = memset(malloc(HUGE_MESSAGE), 1, HUGE_MESSAGE);
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = MPI_Wtime();
    fault->run();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.4f\n", MPI_Wtime() - start);
    MPI_Finalize();
    free(outgoing);
    free(incoming);
    return EXIT_SUCCESS;
}
