/* Programs that a recorder could harm, lose or misread, chosen by the first argument. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank;
static int values[64];
static const char *variant;

static int is_variant(const char *name)
{
    return strcmp(variant, name) == 0;
}

/* Rank 1 owns no part of the array, so its view of the file is empty. */
static void empty_view(void)
{
    MPI_Datatype part;
    MPI_File file;
    MPI_Type_create_darray(2, rank, 1, (int[]){4}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){4}, (int[]){2},
                           MPI_ORDER_C, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, part, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, values, rank ? 0 : 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 0, values, rank ? 0 : 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* The recorder's calls of these come here, as the program is searched first. ROMIO walks the file for them.
 */
int PMPI_File_get_byte_offset(MPI_File file, MPI_Offset offset, MPI_Offset *bytes)
{
    (void)file, (void)offset;
    *bytes = puts("asked for an offset");
    return MPI_SUCCESS;
}

int PMPI_File_get_position(MPI_File file, MPI_Offset *position)
{
    (void)file;
    *position = puts("asked for the position");
    return MPI_SUCCESS;
}

static void strided_view(void)
{
    MPI_Datatype every_other;
    MPI_File file;
    MPI_Type_create_resized(MPI_INT, 0, 8, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, every_other, "native", MPI_INFO_NULL);
    MPI_File_write(file, values, 64, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 100, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 3, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Rank 0 ends the job in some way while rank 1 waits for it. */
static void die(void)
{
    MPI_Request request;
    for (int i = 0; i < 1000; i++)
        MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 1 && is_variant("segv"))
        MPI_Barrier(WORLD);
    if (rank == 1 && is_variant("term")) {
        MPI_Irecv(values, 1, MPI_INT, 0, 7, WORLD, &request);
        for (int is_done = 0; !is_done; usleep(1000))
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    if (rank == 1)
        MPI_Recv(values, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
    if (is_variant("abort"))
        MPI_Abort(WORLD, 7);
    if (is_variant("hang")) {
        alarm(1);
        MPI_Ssend(values, 1, MPI_INT, 1, 8, WORLD);
    }
    usleep(600000);
    raise(is_variant("segv") ? SIGSEGV : SIGTERM);
}

/* Rank 1 gives up a receive. Unless it is cancelled, it takes the first message all the same. */
static void freed_receive(void)
{
    int is_cancelled = is_variant("cancelled");
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(values + 32, 16, MPI_INT, 0, 0, WORLD, &request);
        if (is_cancelled)
            MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): nothing waits for a freed request */
    for (int count = 1; count <= 10; count++) {
        usleep(rank == 0 ? 20000 : 0);
        if (rank == 0)
            MPI_Send(values, count, MPI_INT, 1, 0, WORLD);
        else if (count > 1 || is_cancelled)
            MPI_Recv(values, 16, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* The nth message has n integers. Rank 1 is paused for some, and completes its receives out of order. */
static void paused(void)
{
    MPI_Request requests[3];
    for (int round = 0; round < 4; round++) {
        MPI_Pcontrol(rank == 0 ? round != 0 : round != 1);
        for (int i = 0; i < 3; i++) {
            if (rank == 0)
                MPI_Send(values, 3 * round + i + 1, MPI_INT, 1, 0, WORLD);
            else
                MPI_Irecv(values + 16 * i, 16, MPI_INT, round == 3 ? MPI_ANY_SOURCE : 0, 0, WORLD,
                          &requests[i]);
        }
        for (int i = 3; rank == 1 && i-- > 0;)
            MPI_Wait(&requests[round == 3 ? 2 - i : i], MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
}

static void intercommunicator(void)
{
    MPI_Comm half;
    MPI_Comm both;
    MPI_Comm_split(WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 1, &both);
    MPI_Barrier(WORLD);
    usleep(rank == 0 ? 300000 : 0);
    MPI_Bcast(values, 1, MPI_INT, rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0, both);
}

/* Each rank has one real neighbour, and MPI_PROC_NULL on its other side. */
static void edge_of_grid(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(values, 1, MPI_INT, values + 2, 1, MPI_INT, line);
}

static int send_last_words(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    return MPI_Ssend(values, 1, MPI_INT, 1, 0, WORLD);
}

/* Rank 1 reaches MPI_Finalize only once rank 0 is inside it. */
static void message_from_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_last_words, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void bad_arguments(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int failures = (MPI_Request_free(NULL) != MPI_SUCCESS) +
                   (MPI_Wait(NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS) +
                   (MPI_Send(values, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) != MPI_SUCCESS) +
                   (MPI_Barrier(MPI_COMM_NULL) != MPI_SUCCESS);
    printf("%d calls failed\n", failures);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } hazards[] = {{"empty", empty_view},  {"strided", strided_view},
                   {"die", die},           {"freed", freed_receive},
                   {"paused", paused},     {"inter", intercommunicator},
                   {"edge", edge_of_grid}, {"finalize", message_from_finalize},
                   {"bad", bad_arguments}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    variant = argc > 2 ? argv[2] : "";
    for (size_t i = 0; i < sizeof hazards / sizeof *hazards; i++)
        if (strcmp(argv[1], hazards[i].name) == 0)
            hazards[i].run();
    MPI_Finalize();
    return 0;
}
