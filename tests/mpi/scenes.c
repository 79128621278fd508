/* Short runs for two ranks, chosen by the first argument. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank, size;

static void work(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000},
              NULL);
}

static void late_sender(void)
{
    int value = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        work(300);
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void slow_period(void)
{
    for (int step = 0; step < 60; step++) {
        work(rank == 1 && step >= 25 && step < 37 ? 80 : 20);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void *exchange(void *tag)
{
    int value = 0;
    for (int round = 0; round < 20; round++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, *(int *)tag, 1 - rank, *(int *)tag, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    int tags[] = {1, 2};
    pthread_t helper;
    pthread_create(&helper, NULL, exchange, &tags[0]);
    exchange(&tags[1]);
    pthread_join(helper, NULL);
}

static void switched(void)
{
    for (int level = 0; level < 4; level++) {
        MPI_Pcontrol(level % 2);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void killed(void)
{
    work(600);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

static void erroneous(void)
{
    MPI_Send(&rank, 1, MPI_INT, size + 5, 0, MPI_COMM_WORLD);
}

static void cheap_calls(long count)
{
    for (long i = 0; i < count; i += 2) {
        MPI_Barrier(MPI_COMM_SELF);
        MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
}

/* Prints the nanoseconds that a call takes. */
static void timed_calls(long count)
{
    double start = MPI_Wtime();
    cheap_calls(count);
    printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / (double)count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"late", late_sender},  {"slow", slow_period}, {"threads", threads},
                  {"switched", switched}, {"killed", killed},    {"error", erroneous}};
    int provided;
    MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    if (strcmp(argv[1], "calls") == 0)
        timed_calls(strtol(argv[2], NULL, 10));
    MPI_Finalize();
    return 0;
}
