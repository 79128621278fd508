#include "formats/paraver/extrae.h"

#include <strings.h>

#include "base/memory.h"

const struct state_name extrae_states[STATE_COUNT] = {
    {"Idle", EVT_CLASS_IDLE},
    {"Running", EVT_CLASS_USER},
    {"Not created", EVT_CLASS_IDLE},
    {"Waiting a message", EVT_CLASS_MPI},
    {"Blocking Send", EVT_CLASS_MPI},
    {"Synchronization", EVT_CLASS_IDLE},
    {"Test/Probe", EVT_CLASS_MPI},
    {"Scheduling and Fork/Join", EVT_CLASS_IDLE},
    {"Wait/WaitAll", EVT_CLASS_MPI},
    {"Blocked", EVT_CLASS_IDLE},
    {"Immediate Send", EVT_CLASS_MPI},
    {"Immediate Receive", EVT_CLASS_MPI},
    {"I/O", EVT_CLASS_IO},
    {"Group Communication", EVT_CLASS_MPI},
    {"Tracing Disabled", EVT_CLASS_IDLE},
    {"Others", EVT_CLASS_USER},
    {"Send Receive", EVT_CLASS_MPI},
};

/* Each row numbers its routines from `first` on. What a routine does is for engine/mpi_table.h to say. */
static const struct numbered_routines {
    int64_t first;
    const char *names;
} numbering[] = {
    {1,
     "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv "
     "Scatter Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group "
     "Comm_free"},
    {30, "Scan Init Finalize Bsend Ssend Rsend Ibsend Issend Irsend Test Cancel Sendrecv Sendrecv_replace "
         "Cart_create"},
    {59, "Waitany Waitsome Probe Iprobe Win_create Win_free Put Get Accumulate Win_fence"},
    {80, "Reduce_scatter"},
    {123, "Start Startall Testall Testany Test_cancelled Testsome"},
    {141, "File_open File_close File_read File_read_all File_write File_write_all File_read_at "
          "File_read_at_all File_write_at File_write_at_all"},
    {154, "Ireduce Iallreduce Ibarrier Ibcast Ialltoall Ialltoallv Iallgather Iallgatherv"},
};

/* Finds the routine that has the value or the name. Returns its value, or 0. */
static int64_t find_routine(int64_t wanted, const char *name, const char **word)
{
    for (const struct numbered_routines *row = numbering; row < numbering + COUNT_OF(numbering); row++) {
        *word = row->names;
        for (int64_t value = row->first; **word; value++) {
            size_t length = strcspn(*word, " ");
            if (value == wanted || (strncasecmp(*word, name, length) == 0 && strcspn(name, "( ") == length))
                return value;
            *word += length + ((*word)[length] == ' ');
        }
    }
    return 0;
}

int64_t extrae_mpi_value(const char *name)
{
    const char *word, *prefix = strcasestr(name, "MPI_");
    return prefix ? find_routine(0, prefix + strlen("MPI_"), &word) : 0;
}

char *extrae_mpi_name(int64_t value)
{
    const char *word;
    return find_routine(value, "", &word) ? memory_printf("MPI_%.*s", (int)strcspn(word, " "), word) : NULL;
}
