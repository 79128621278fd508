#include "record/mpi/clock.h"

#include <limits.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "record/tick_clock.h"

enum { EXCHANGES = 8 };

/* A parent answers with its own clock, and with that clock's offset from rank 0's. */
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

/* The ranks form a binomial tree, in which each adds its own measurement to its parent's offset. */
static int64_t spread(MPI_Comm comm, int64_t root_offset)
{
    int rank;
    int size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    int64_t offset = rank ? ask(comm, rank & (rank - 1)) : root_offset;
    for (int distance = 1 << 30; distance > 0; distance /= 2)
        if ((rank == 0 || distance < (rank & -rank)) && distance < size - rank)
            answer(comm, rank + distance, offset);
    return offset;
}

/* The key is made of the host's name and of what Linux has to tell one running clock from another. If two
 * hosts get equal keys, that only costs accuracy, since each rank still checks its clock against another's.
 */
static int host_key(void)
{
    static const char *const paths[] = {"/proc/sys/kernel/hostname", "/proc/sys/kernel/random/boot_id",
                                        "/proc/self/timens_offsets"};
    char texts[COUNT_OF(paths)][128] = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        file_read_start(paths[i], texts[i], sizeof texts[i]);
    return (int)(hash_bytes(texts, sizeof texts) & INT_MAX);
}

void hosts_find(struct hosts *hosts, MPI_Comm all)
{
    int rank_on_host;
    PMPI_Comm_split(all, host_key(), 0, &hosts->neighbours);
    PMPI_Comm_rank(hosts->neighbours, &rank_on_host);
    PMPI_Comm_split(all, rank_on_host == 0 ? 0 : MPI_UNDEFINED, 0, &hosts->leaders);
}

int64_t hosts_clock_offset(const struct hosts *hosts)
{
    return spread(hosts->neighbours, hosts->leaders == MPI_COMM_NULL ? 0 : spread(hosts->leaders, 0));
}

void hosts_free(struct hosts *hosts)
{
    PMPI_Comm_free(&hosts->neighbours);
    if (hosts->leaders != MPI_COMM_NULL)
        PMPI_Comm_free(&hosts->leaders);
}
