#include "formats/mpitrace/routines.h"

#include <pthread.h>

#include "base/text/expression.h"
#include "engine/mpi_table.h"

/* clang-format off */
static const char *const names[MPITRACE_ROUTINES] = {
    "MPI_Comm_rank", "MPI_Comm_size", "MPI_Send", "MPI_Ssend", "MPI_Rsend", "MPI_Bsend", "MPI_Isend",
    "MPI_Issend", "MPI_Irsend", "MPI_Ibsend", "MPI_Send_init", "MPI_Ssend_init", "MPI_Rsend_init",
    "MPI_Bsend_init", "MPI_Recv_init", "MPI_Recv", "MPI_Irecv", "MPI_Sendrecv", "MPI_Sendrecv_replace",
    "MPI_Buffer_attach", "MPI_Buffer_detach", "MPI_Probe", "MPI_Iprobe", "MPI_Test", "MPI_Testany",
    "MPI_Testall", "MPI_Testsome", "MPI_Wait", "MPI_Waitany", "MPI_Waitall", "MPI_Waitsome", "MPI_Start",
    "MPI_Startall", "MPI_Bcast", "MPI_Ibcast", "MPI_Barrier", "MPI_Ibarrier", "MPI_Reduce", "MPI_Ireduce",
    "MPI_Allreduce", "MPI_Iallreduce", "MPI_Reduce_scatter", "MPI_Ireduce_scatter",
    "MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block", "MPI_Gather", "MPI_Igather", "MPI_Gatherv",
    "MPI_Igatherv", "MPI_Scan", "MPI_Iscan", "MPI_Exscan", "MPI_Iexscan", "MPI_Allgather",
    "MPI_Neighbor_allgather", "MPI_Iallgather", "MPI_Ineighbor_allgather", "MPI_Allgatherv",
    "MPI_Neighbor_allgatherv", "MPI_Iallgatherv", "MPI_Ineighbor_allgatherv", "MPI_Scatter", "MPI_Iscatter",
    "MPI_Scatterv", "MPI_Iscatterv", "MPI_Alltoall", "MPI_Neighbor_alltoall", "MPI_Ialltoall",
    "MPI_Ineighbor_alltoall", "MPI_Alltoallv", "MPI_Neighbor_alltoallv", "MPI_Ialltoallv",
    "MPI_Ineighbor_alltoallv", "MPI_Alltoallw", "MPI_Neighbor_alltoallw", "MPI_Ialltoallw",
    "MPI_Ineighbor_alltoallw", "MPI_Accumulate", "MPI_Fetch_and_op", "MPI_Get", "MPI_Get_accumulate",
    "MPI_Put", "MPI_Raccumulate", "MPI_Rget", "MPI_Rget_accumulate", "MPI_Rput", "MPI_Win_allocate",
    "MPI_Win_allocate_shared", "MPI_Win_attach", "MPI_Win_complete", "MPI_Win_create",
    "MPI_Win_create_dynamic", "MPI_Win_detach", "MPI_Win_fence", "MPI_Win_flush", "MPI_Win_flush_all",
    "MPI_Win_flush_local", "MPI_Win_flush_local_all", "MPI_Win_free", "MPI_Win_lock", "MPI_Win_lock_all",
    "MPI_Win_post", "MPI_Win_start", "MPI_Win_sync", "MPI_Win_test", "MPI_Win_unlock", "MPI_Win_unlock_all",
    "MPI_Win_wait", "MPI_File_close", "MPI_File_delete", "MPI_File_iread", "MPI_File_iread_at",
    "MPI_File_iread_shared", "MPI_File_iwrite", "MPI_File_iwrite_at", "MPI_File_iwrite_shared",
    "MPI_File_open", "MPI_File_preallocate", "MPI_File_read", "MPI_File_read_all", "MPI_File_read_all_begin",
    "MPI_File_read_all_end", "MPI_File_read_at", "MPI_File_read_at_all", "MPI_File_read_at_all_begin",
    "MPI_File_read_at_all_end", "MPI_File_read_ordered", "MPI_File_read_ordered_begin",
    "MPI_File_read_ordered_end", "MPI_File_read_shared", "MPI_File_seek", "MPI_File_seek_shared",
    "MPI_File_set_view", "MPI_File_sync", "MPI_File_write", "MPI_File_write_all", "MPI_File_write_all_begin",
    "MPI_File_write_all_end", "MPI_File_write_at", "MPI_File_write_at_all", "MPI_File_write_at_all_begin",
    "MPI_File_write_at_all_end", "MPI_File_write_ordered", "MPI_File_write_ordered_begin",
    "MPI_File_write_ordered_end", "MPI_File_write_shared",
};
/* clang-format on */

/* The operations that engine/mpi_table.h does not tell apart. The first pattern that fits counts. */
static const struct mpitrace_routine patterns[] = {
    {"MPI_*ccumulate", MPITRACE_TRANSFER, EVT_ACCUMULATE},
    {"MPI_@(Get|Rget)", MPITRACE_TRANSFER, EVT_GET},
    {"MPI_@(Put|Rput)", MPITRACE_TRANSFER, EVT_PUT},
    {"MPI_File_?(i)read!(*_end)", MPITRACE_FILE, EVT_READ},
    {"MPI_File_?(i)write!(*_end)", MPITRACE_FILE, EVT_WRITE},
    {"MPI_File_seek*", MPITRACE_FILE, EVT_SEEK},
    {"MPI_File_open", MPITRACE_FILE, EVT_OPEN},
    {"MPI_File_close", MPITRACE_FILE, EVT_CLOSE},
    {"MPI_File_sync", MPITRACE_FILE, EVT_FLUSH},
    {"MPI_File_*", MPITRACE_FILE, EVT_IO_OTHER},
};

static struct mpitrace_routine routines[MPITRACE_ROUTINES];

static enum mpitrace_role role_of(unsigned roles)
{
    if (roles & ROLE_SENDS && roles & ROLE_RECEIVES)
        return MPITRACE_EXCHANGE;
    if (roles & ROLE_SENDS)
        return roles & ROLE_PREPARES ? MPITRACE_PERSISTENT_SEND : MPITRACE_SEND;
    if (roles & ROLE_RECEIVES)
        return roles & ROLE_IMMEDIATE ? MPITRACE_POST : MPITRACE_RECEIVE;
    return roles & ROLE_COLLECTIVE ? MPITRACE_COLLECTIVE : MPITRACE_PLAIN;
}

static struct mpitrace_routine describe(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (shell_pattern_matches(patterns[i].name, name))
            return (struct mpitrace_routine){name, patterns[i].role, patterns[i].operation};
    struct mpi_routine known = mpi_routine_named(name);
    return (struct mpitrace_routine){name, role_of(known.roles), (int)known.operation};
}

static void describe_all(void)
{
    for (size_t id = 0; id < MPITRACE_ROUTINES; id++)
        routines[id] = describe(names[id]);
}

const struct mpitrace_routine *mpitrace_routine(uint32_t id)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_all);
    return &routines[id];
}
