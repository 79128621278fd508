/* Uses each way of communicating once, with sizes that tell them apart. For two ranks. */
#include <mpi.h>
#include <stdio.h>

#include "evt_marks.h"

static int rank, other;
static char out[4096], in[4096];

/* Each rank sends 1, 2, 4 ... 128 bytes. In `reversed` the other rank has this one's number. */
static void point_to_point(MPI_Comm reversed)
{
    MPI_Request requests[4];
    MPI_Sendrecv(out, 1, MPI_CHAR, other, 1, in, 99, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Send(out, 99, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);

    MPI_Irecv(in, 99, MPI_CHAR, MPI_ANY_SOURCE, 2, reversed, &requests[0]);
    MPI_Irecv(in + 99, 99, MPI_CHAR, rank, 2, reversed, &requests[1]);
    MPI_Isend(out, 1, MPI_SHORT, rank, 2, reversed, &requests[2]);
    MPI_Isend(out, 1, MPI_INT, rank, 2, reversed, &requests[3]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

    MPI_Irecv(in, 99, MPI_CHAR, other, 77, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Send_init(out, 8, MPI_CHAR, other, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(in, 99, MPI_CHAR, other, 3, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        for (int index = 0; index != MPI_UNDEFINED;)
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Message message;
    MPI_Isend(out, 32, MPI_CHAR, other, 4, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 64, MPI_CHAR, other, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Mprobe(other, 4, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Recv(in, 99, MPI_CHAR, other, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 99, MPI_CHAR, &message, &requests[2]);
    for (int done = 0, indices[3]; done != MPI_UNDEFINED;)
        MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
}

static void between_groups(void)
{
    MPI_Comm bridge;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, other, 5, &bridge);
    MPI_Sendrecv_replace(in, 128, MPI_CHAR, 0, 6, 0, 6, bridge, MPI_STATUS_IGNORE);
    MPI_Comm_free(&bridge);
}

static void collectives(MPI_Comm reversed)
{
    const int counts[] = {3, 5};
    const int places[] = {0, 3};
    MPI_Request request;
    MPI_Bcast(in, 10, MPI_CHAR, 0, reversed);
    MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : out, counts[rank], MPI_CHAR, in, counts, places, MPI_CHAR, 0,
                MPI_COMM_WORLD);
    MPI_Ialltoall(out, 6, MPI_CHAR, in, 6, MPI_CHAR, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_sided(MPI_Comm reversed)
{
    void *base;
    MPI_Win window;
    MPI_Win_allocate(sizeof in, 1, MPI_INFO_NULL, reversed, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 7, MPI_CHAR, rank, 0, 7, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void files(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 100, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, (MPI_Offset)rank * 5, out, 5, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    evt_region_begin("main");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, other, &reversed);
    evt_iteration_begin("phases", 0);
    point_to_point(reversed);
    between_groups();
    evt_iteration_end("phases", 0);
    collectives(reversed);
    one_sided(reversed);
    files();
    MPI_Finalize();
    evt_region_end("main");
    printf("rank %d is done\n", rank);
    return 0;
}
