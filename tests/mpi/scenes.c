/* Short runs for two ranks, chosen by the first argument. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "evt_marks.h"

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

/* MPI hands a thread the request that another has just completed. Each has a communicator of its own. */
static void *reuse_requests(void *comm)
{
    int sent = 0;
    int received;
    MPI_Request requests[2];
    for (int round = 0; round < 20000; round++) {
        MPI_Irecv(&received, 1, MPI_INT, 0, round % 7, *(MPI_Comm *)comm, &requests[0]);
        MPI_Issend(&sent, 1, MPI_INT, 0, round % 7, *(MPI_Comm *)comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void crowd(void)
{
    enum { THREADS = 4 };
    MPI_Comm comms[THREADS];
    pthread_t members[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&members[i], NULL, reuse_requests, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(members[i], NULL);
}

/* Of rank 0's messages of 1 to 4 integers, the second and third do not fit. */
static void truncated(void)
{
    int values[4] = {0};
    MPI_Request request;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int count = 1; count <= 4; count++) {
        if (rank == 0) {
            MPI_Send(values, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else if (count <= 2) {
            MPI_Recv(values, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Irecv(values, count == 3 ? 1 : 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
        }
    }
}

static void forking(void)
{
    pid_t child = fork();
    for (int i = 0; i < (child ? 1 : 100000); i++) {
        evt_region_begin("marked");
        evt_region_end("marked");
    }
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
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

static void own_messages(long count)
{
    int value;
    MPI_Request request;
    for (long i = 0; i < count; i += 3) {
        MPI_Irecv(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Prints the nanoseconds that a call takes. */
static void time_calls(void (*make_calls)(long), long count)
{
    double start = MPI_Wtime();
    make_calls(count);
    printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / (double)count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"late", late_sender},  {"slow", slow_period},    {"threads", threads},
                  {"switched", switched}, {"killed", killed},       {"error", erroneous},
                  {"crowd", crowd},       {"truncated", truncated}, {"fork", forking}};
    int provided;
    int has_threads = strcmp(argv[1], "threads") == 0 || strcmp(argv[1], "crowd") == 0;
    MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    if (argc > 2)
        time_calls(strcmp(argv[1], "calls") == 0 ? cheap_calls : own_messages, strtol(argv[2], NULL, 10));
    MPI_Finalize();
    return 0;
}
