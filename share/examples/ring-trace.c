/* ring-trace: writes the OTF2 trace of an imagined MPI run, to try the tools on.
 *
 *     ring-trace DIR [RANKS STEPS CALLS SEED]
 *
 * The ranks stand in a ring. In each step they work for CALLS random calls, pass a halo to the right, and
 * agree on a residual. Every eighth rank, from rank 2, has more to do, and the others wait for it. There are
 * about RANKS * STEPS * (2 * CALLS + 14) events. It needs only libotf2. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

enum region { MAIN, TIME_STEP, SOLVE, SEND, RECEIVE, ALLREDUCE, FIRST_KERNEL };
enum { LEVELS = 5, WIDTH = 4, REGIONS = FIRST_KERNEL + LEVELS * WIDTH };
enum { SEND_NS = 900, LATENCY_NS = 2500, HALO_TAG = 1, HALO_BYTES = 4096, RANKS_PER_NODE = 4 };
enum { SLOW_RANK = 2, SLOW_RANK_EVERY = 8, MAX_ARGUMENT = 100000000 };
enum { WORLD = 0, WORLD_LOCATIONS = 0, WORLD_RANKS = 1, MACHINE = 0 };

/* After the fixed ones, a row of WIDTH for each level of the solver. A kernel calls those of the next row. */
static const char *const NAMES[REGIONS] = {
    /* clang-format off */
    "main", "time_step", "solve", "MPI_Send", "MPI_Recv", "MPI_Allreduce",
    "advect", "diffuse", "project", "apply_forces",
    "smooth", "restrict_grid", "prolong_grid", "compute_flux",
    "stencil", "limit_slope", "interpolate", "apply_boundary",
    "sparse_multiply", "gather_cells", "scatter_cells", "equation_of_state",
    "dot", "axpy", "scale", "copy_row",
    /* clang-format on */
};

struct run {
    uint32_t ranks, steps, calls, seed;
    uint64_t *sends;     /* by step and rank: when it begins to send */
    uint64_t *step_ends; /* when the allreduce lets everyone go */
    uint64_t *events;    /* by rank */
};

/* One rank as it runs. Without a writer only its clock moves. */
struct rank {
    OTF2_EvtWriter *writer;
    uint32_t number;
    uint64_t now, random;
};

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "ring-trace: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void check(OTF2_ErrorCode code)
{
    require(code == OTF2_SUCCESS, "write the archive");
}

static uint64_t *new_numbers(size_t count)
{
    uint64_t *numbers = count ? calloc(count, sizeof *numbers) : NULL;
    require(numbers, "allocate memory");
    return numbers;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Knuth's linear congruential generator; its high bits are the good ones. */
static uint32_t roll(struct rank *rank, uint32_t sides)
{
    rank->random = rank->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(rank->random >> 33) % sides;
}

static void enter(struct rank *rank, uint32_t region)
{
    if (rank->writer)
        check(OTF2_EvtWriter_Enter(rank->writer, NULL, rank->now, region));
}

static void leave(struct rank *rank, uint32_t region)
{
    if (rank->writer)
        check(OTF2_EvtWriter_Leave(rank->writer, NULL, rank->now, region));
}

static void work(struct rank *rank)
{
    uint32_t nanoseconds = 30 + roll(rank, 100U << roll(rank, 8));
    rank->now += rank->number % SLOW_RANK_EVERY == SLOW_RANK ? nanoseconds * 3 / 2 : nanoseconds;
}

/* A random walk down and up the levels. Each kernel knows two of those below it. */
static void solve(const struct run *run, struct rank *rank, uint32_t step)
{
    uint32_t stack[LEVELS], depth = 0, calls_left = run->calls;
    rank->random = ((uint64_t)run->seed * run->ranks + rank->number) * run->steps + step;
    enter(rank, SOLVE);
    while (calls_left > 0 || depth > 0) {
        work(rank);
        if (calls_left == 0 || depth == LEVELS || (depth > 0 && roll(rank, 2))) {
            leave(rank, stack[--depth]);
            continue;
        }
        uint32_t column = depth ? (stack[depth - 1] + roll(rank, 2)) % WIDTH : roll(rank, WIDTH);
        stack[depth] = FIRST_KERNEL + depth * WIDTH + column;
        enter(rank, stack[depth++]);
        calls_left--;
    }
    leave(rank, SOLVE);
}

static uint32_t left_of(const struct run *run, uint32_t rank)
{
    return (rank + run->ranks - 1) % run->ranks;
}

static uint64_t halo_bytes(uint32_t sender, uint32_t step)
{
    return (uint64_t)HALO_BYTES << (sender % 3 + step % 4);
}

static uint64_t arrival(const struct run *run, uint32_t rank, uint32_t step)
{
    const uint64_t *sends = run->sends + (size_t)step * run->ranks;
    return later(sends[rank] + SEND_NS, sends[left_of(run, rank)]) + LATENCY_NS;
}

/* Ranks are written one after another, so all that they wait for is worked out first. */
static void plan(struct run *run)
{
    for (uint32_t step = 0; step < run->steps; step++) {
        for (uint32_t number = 0; number < run->ranks; number++) {
            struct rank rank = {.number = number, .now = step ? run->step_ends[step - 1] : 0};
            solve(run, &rank, step);
            run->sends[(size_t)step * run->ranks + number] = rank.now;
        }
        for (uint32_t number = 0; number < run->ranks; number++)
            run->step_ends[step] = later(run->step_ends[step], arrival(run, number, step) + LATENCY_NS);
    }
}

static void communicate(const struct run *run, struct rank *rank, uint32_t step)
{
    OTF2_EvtWriter *writer = rank->writer;
    uint32_t left = left_of(run, rank->number), right = (rank->number + 1) % run->ranks;
    enter(rank, SEND);
    check(OTF2_EvtWriter_MpiSend(writer, NULL, rank->now, right, WORLD, HALO_TAG,
                                 halo_bytes(rank->number, step)));
    rank->now += SEND_NS;
    leave(rank, SEND);

    enter(rank, RECEIVE);
    rank->now = arrival(run, rank->number, step);
    check(OTF2_EvtWriter_MpiRecv(writer, NULL, rank->now, left, WORLD, HALO_TAG, halo_bytes(left, step)));
    leave(rank, RECEIVE);

    enter(rank, ALLREDUCE);
    check(OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, rank->now));
    rank->now = run->step_ends[step];
    check(OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, rank->now, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD,
                                          OTF2_COLLECTIVE_ROOT_NONE, sizeof(double), sizeof(double)));
    leave(rank, ALLREDUCE);
}

static void write_rank(const struct run *run, OTF2_Archive *archive, uint32_t number)
{
    struct rank rank = {.writer = OTF2_Archive_GetEvtWriter(archive, number), .number = number};
    require(rank.writer, "write the archive");
    enter(&rank, MAIN);
    for (uint32_t step = 0; step < run->steps; step++) {
        enter(&rank, TIME_STEP);
        solve(run, &rank, step);
        communicate(run, &rank, step);
        leave(&rank, TIME_STEP);
    }
    leave(&rank, MAIN);
    check(OTF2_EvtWriter_GetNumberOfEvents(rank.writer, &run->events[number]));
    check(OTF2_Archive_CloseEvtWriter(archive, rank.writer));
    check(OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, number)));
}

static OTF2_StringRef string(OTF2_GlobalDefWriter *writer, const char *text)
{
    static OTF2_StringRef next;
    check(OTF2_GlobalDefWriter_WriteString(writer, next, text));
    return next++;
}

static OTF2_StringRef numbered(OTF2_GlobalDefWriter *writer, const char *prefix, uint32_t number)
{
    char text[64];
    snprintf(text, sizeof text, "%s%" PRIu32, prefix, number);
    return string(writer, text);
}

static void define_regions(OTF2_GlobalDefWriter *writer)
{
    OTF2_StringRef none = string(writer, "");
    for (uint32_t region = 0; region < REGIONS; region++) {
        OTF2_StringRef name = string(writer, NAMES[region]);
        bool is_mpi = region >= SEND && region <= ALLREDUCE;
        OTF2_RegionRole mpi_role =
            region == ALLREDUCE ? OTF2_REGION_ROLE_COLL_ALL2ALL : OTF2_REGION_ROLE_POINT2POINT;
        check(OTF2_GlobalDefWriter_WriteRegion(
            writer, region, name, name, none, is_mpi ? mpi_role : OTF2_REGION_ROLE_FUNCTION,
            is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER, OTF2_REGION_FLAG_NONE, none, 0, 0));
    }
}

static void define_ranks(const struct run *run, OTF2_GlobalDefWriter *writer)
{
    OTF2_StringRef machine = string(writer, "machine"), node = string(writer, "node");
    OTF2_StringRef thread = string(writer, "Master thread");
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, MACHINE, machine, machine,
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        uint32_t host = 1 + rank / RANKS_PER_NODE;
        if (rank % RANKS_PER_NODE == 0)
            check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, host, numbered(writer, "node", host), node,
                                                           MACHINE));
        check(OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, numbered(writer, "MPI Rank ", rank),
                                                      OTF2_LOCATION_GROUP_TYPE_PROCESS, host,
                                                      OTF2_UNDEFINED_LOCATION_GROUP));
        check(OTF2_GlobalDefWriter_WriteLocation(writer, rank, thread, OTF2_LOCATION_TYPE_CPU_THREAD,
                                                 run->events[rank], rank));
    }
}

static void define_world(const struct run *run, OTF2_GlobalDefWriter *writer)
{
    OTF2_StringRef name = string(writer, "MPI_COMM_WORLD");
    uint64_t *members = new_numbers(run->ranks);
    for (uint32_t rank = 0; rank < run->ranks; rank++)
        members[rank] = rank;
    check(OTF2_GlobalDefWriter_WriteGroup(writer, WORLD_LOCATIONS, name, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                          OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, run->ranks, members));
    check(OTF2_GlobalDefWriter_WriteGroup(writer, WORLD_RANKS, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                          OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, run->ranks, members));
    check(OTF2_GlobalDefWriter_WriteComm(writer, WORLD, name, WORLD_RANKS, OTF2_UNDEFINED_COMM,
                                         OTF2_COMM_FLAG_NONE));
    free(members);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                                   bool is_final)
{
    (void)context, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

static void write_archive(const struct run *run, const char *folder)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                          OTF2_CHUNK_SIZE_EVENTS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    require(archive && OTF2_Archive_SetSerialCollectiveCallbacks(archive) == OTF2_SUCCESS,
            "make the archive; its folder must be new");
    check(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    check(OTF2_Archive_SetCreator(archive, "ring-trace"));
    check(OTF2_Archive_OpenEvtFiles(archive));
    check(OTF2_Archive_OpenDefFiles(archive));
    for (uint32_t rank = 0; rank < run->ranks; rank++)
        write_rank(run, archive, rank);
    check(OTF2_Archive_CloseEvtFiles(archive));
    check(OTF2_Archive_CloseDefFiles(archive));

    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    check(OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, run->step_ends[run->steps - 1] + 1,
                                                    OTF2_UNDEFINED_TIMESTAMP));
    define_regions(writer);
    define_ranks(run, writer);
    define_world(run, writer);
    check(OTF2_Archive_Close(archive));
}

static bool parse(const char *text, uint32_t least, uint32_t *value)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    *value = (uint32_t)number;
    return *text && !*end && number >= least && number <= MAX_ARGUMENT;
}

int main(int argc, char **argv)
{
    struct run run = {.ranks = 8, .steps = 50, .calls = 200, .seed = 1};
    bool has_shape = argc == 6 && parse(argv[2], 1, &run.ranks) && parse(argv[3], 1, &run.steps) &&
                     parse(argv[4], 0, &run.calls) && parse(argv[5], 0, &run.seed);
    if ((argc != 2 && !has_shape) || argv[1][0] == '-') {
        fputs("usage: ring-trace DIR [RANKS STEPS CALLS SEED]\n", stderr);
        return 2;
    }
    run.sends = new_numbers((size_t)run.steps * run.ranks);
    run.step_ends = new_numbers(run.steps);
    run.events = new_numbers(run.ranks);
    plan(&run);
    write_archive(&run, argv[1]);
    free(run.sends);
    free(run.step_ends);
    free(run.events);
    return EXIT_SUCCESS;
}
