#include "engine/mpi_table.h"

#include <ctype.h>
#include <strings.h>

#include "base/text/text.h"

enum {
    LOCAL = ROLE_IMMEDIATE | ROLE_NO_TRANSFER,
    SPINS = LOCAL | ROLE_POLLS,
    NEW_COMMUNICATOR = ROLE_MAKES_COMMUNICATOR,
    NEW_SUBSET = ROLE_MAKES_COMMUNICATOR | ROLE_SPLITS,
    LONGEST_NAME = 48,
};

/* The names leave out "MPI_", and a star at the end matches any ending. The first row that fits is used.
 * Nonblocking and persistent forms are derived from the blocking ones, and need no rows. */
static const struct row {
    const char *names;
    struct mpi_routine routine;
} rows[] = {
    {"init init_thread", {ROLE_INIT | ROLE_NO_TRANSFER}},
    {"abort", {ROLE_ABORTS}},
    {"finalize", {ROLE_FINALIZE | ROLE_NO_TRANSFER}},

    {"send ssend rsend", {ROLE_SENDS}},
    {"bsend psend", {ROLE_SENDS | ROLE_IMMEDIATE}},
    {"recv precv", {ROLE_RECEIVES | ROLE_ONLY_WAITS}},
    {"mrecv", {ROLE_RECEIVES | ROLE_ONLY_WAITS | ROLE_TAKES_PROBED}},
    {"imrecv", {ROLE_RECEIVES | ROLE_IMMEDIATE | ROLE_TAKES_PROBED}},
    {"irecv", {ROLE_RECEIVES | SPINS}},
    {"sendrecv sendrecv_replace", {ROLE_SENDS | ROLE_RECEIVES}},
    {"probe mprobe", {ROLE_PROBES | ROLE_ONLY_WAITS}},
    {"iprobe improbe", {ROLE_PROBES | ROLE_TESTS | SPINS}},
    {"start startall", {ROLE_STARTS | ROLE_IMMEDIATE}},
    {"wait", {ROLE_COMPLETES | ROLE_COMPLETES_ALL | ROLE_POLLS | ROLE_ONLY_WAITS}},
    {"waitall", {ROLE_COMPLETES | ROLE_COMPLETES_ALL | ROLE_TAKES_MANY | ROLE_POLLS | ROLE_ONLY_WAITS}},
    {"waitany waitsome", {ROLE_COMPLETES | ROLE_POLLS | ROLE_ONLY_WAITS}},
    {"test testall testany testsome", {ROLE_COMPLETES | ROLE_TESTS | SPINS}},
    {"request_get_status* parrived win_test", {ROLE_TESTS | SPINS}},

    {"barrier", {ROLE_COLLECTIVE | ROLE_NO_TRANSFER | ROLE_ONLY_WAITS, EVT_BARRIER}},
    {"bcast", {ROLE_COLLECTIVE, EVT_BROADCAST}},
    {"scatter scatterv", {ROLE_COLLECTIVE, EVT_SCATTER}},
    {"gather gatherv", {ROLE_COLLECTIVE, EVT_GATHER}},
    {"reduce", {ROLE_COLLECTIVE, EVT_REDUCE}},
    {"allgather", {ROLE_COLLECTIVE, EVT_ALLGATHER}},
    {"allgatherv", {ROLE_COLLECTIVE | ROLE_SPARSE, EVT_ALLGATHER}},
    {"alltoall", {ROLE_COLLECTIVE, EVT_ALLTOALL}},
    {"alltoallv alltoallw", {ROLE_COLLECTIVE | ROLE_SPARSE, EVT_ALLTOALL}},
    {"allreduce", {ROLE_COLLECTIVE, EVT_ALLREDUCE}},
    {"reduce_scatter reduce_scatter_block", {ROLE_COLLECTIVE, EVT_REDUCE_SCATTER}},
    {"scan exscan", {ROLE_COLLECTIVE, EVT_SCAN}},
    {"neighbor_allgather neighbor_allgatherv neighbor_alltoall neighbor_alltoallv neighbor_alltoallw",
     {ROLE_COLLECTIVE | ROLE_SPARSE, EVT_NEIGHBOUR_EXCHANGE}},

    {"comm_rank comm_size wtime", {SPINS}},
    {"initialized finalized comm_create_keyval comm_create_errhandler comm_idup* comm_group comm_compare "
     "comm_get_* comm_set_* comm_test_inter cart_coords cart_get cart_rank cart_shift dims_create get_count "
     "get_address get_elements* get_processor_name get_version group_* info_* op_* type_* test_cancelled "
     "wtick pack* unpack* alloc_mem free_mem request_free cancel buffer_attach reduce_local pcontrol",
     {LOCAL}},
    {"comm_split* comm_create* cart_sub intercomm_*", {NEW_SUBSET}},
    {"comm_dup* cart_create graph_create dist_graph_create*", {NEW_COMMUNICATOR}},

    {"put get accumulate get_accumulate fetch_and_op compare_and_swap rput rget raccumulate rget_accumulate",
     {ROLE_IMMEDIATE}},
    {"win_fence", {ROLE_JOINT | ROLE_FENCE}},
    {"win_create win_create_dynamic win_allocate win_allocate_shared win_free", {ROLE_JOINT}},
    {"file_open file_close file_set_view file_set_size file_preallocate file_seek_shared",
     {ROLE_IO | ROLE_JOINT | ROLE_HANDLE}},
    {"file_sync file_read_all file_read_at_all file_read_ordered file_write_all file_write_at_all "
     "file_write_ordered",
     {ROLE_IO | ROLE_JOINT}},
    {"file_*", {ROLE_IO}},
    {"alloc_* buffer_* cart_* comm_* dist_* get_* graph_* request_* win_*", {0}},
};

static bool is_listed(const char *names, const char *name)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        bool is_start = names[length - 1] == '*';
        if (strncmp(names, name, length - is_start) == 0 && (is_start || !name[length]))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

static bool look_up(const char *name, struct mpi_routine *routine)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (is_listed(row->names, name)) {
            *routine = row->routine;
            return true;
        }
    }
    return false;
}

static bool cut_suffix(char *name, const char *suffix)
{
    bool has_it = text_ends_with(name, suffix);
    if (has_it)
        name[strlen(name) - strlen(suffix)] = '\0';
    return has_it;
}

/* Puts the name in lower case, and removes the arguments and endings that bindings and recorders add. */
static void normalise(const char *spelled, char name[LONGEST_NAME])
{
    size_t length = 0;
    for (; length + 1 < LONGEST_NAME && (isalnum((unsigned char)*spelled) || *spelled == '_'); spelled++)
        name[length++] = (char)tolower((unsigned char)*spelled);
    name[length] = '\0';
    static const char *const endings[] = {"_", "_", "_f08ts", "_f08", "_f", "_c"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        cut_suffix(name, endings[i]);
}

/* Derives a routine such as MPI_Isend or MPI_Send_init from the row of MPI_Send. */
static bool look_up_derived(char *name, struct mpi_routine *routine)
{
    bool is_persistent = cut_suffix(name, "_init");
    if ((!is_persistent && *name != 'i') || !look_up(name + !is_persistent, routine) ||
        !(routine->roles & (ROLE_SENDS | ROLE_RECEIVES | ROLE_COLLECTIVE)))
        return false;
    routine->roles &= ROLE_SENDS | ROLE_RECEIVES;
    routine->roles |= ROLE_IMMEDIATE | (is_persistent ? ROLE_PREPARES : 0U);
    return true;
}

struct mpi_routine mpi_routine_named(const char *name)
{
    name += strncasecmp(name, "mpi:", strlen("mpi:")) == 0 ? strlen("mpi:") : 0;
    name += *name == 'P' || *name == 'p';
    if (strncasecmp(name, "mpi_", strlen("mpi_")) != 0)
        return (struct mpi_routine){0};
    const char *rest = name + strlen("mpi_");
    char normal[LONGEST_NAME];
    normalise(rest, normal);
    struct mpi_routine routine;
    if (look_up(normal, &routine) || look_up_derived(normal, &routine))
        return (struct mpi_routine){routine.roles | ROLE_MPI, routine.operation};
    /* Fortran's names are in lower case, but so is a user's own "mpi_setup". */
    bool is_standard = text_starts_with(name, "MPI_") && isupper((unsigned char)*rest);
    return (struct mpi_routine){is_standard ? ROLE_MPI : 0};
}
