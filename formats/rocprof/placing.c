/* Gives processes their ranks, and puts them on one clock. Each host counts time from its own boot. */
#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/common/gpu/rank_names.h"
#include "formats/rocprof/run.h"

struct placing {
    struct amd_run *run;
    ARRAY(struct amd_process *) processes; /* those with events */
    bool has_guessed_ranks;
};

static bool overlap(const struct amd_process *a, const struct amd_process *b)
{
    return a->span.start <= b->span.end && b->span.start <= a->span.end;
}

/* Ranks */

/* Looks at the name of the file and then at that of its folder: "rank3_kernel_trace.csv" and
 * "rank3/4711_results.db" are both rank 3. */
static uint32_t rank_in_path(const char *path)
{
    char *folder = path_parent(path);
    uint32_t rank = rank_in_name(path_name(path));
    rank = rank == EVT_NONE ? rank_in_name(path_name(folder)) : rank;
    free(folder);
    return rank;
}

/* Processes that one task of a batch job starts all inherit its number, which is then no rank. */
static bool are_ranks_inherited(const struct placing *placing)
{
    struct map holders = {0};
    bool are_inherited = false;
    for (uint32_t i = 0; i < placing->processes.count; i++) {
        const struct amd_process *process = placing->processes.items[i];
        if (process->rank == EVT_NONE || !process->uses_gpu)
            continue;
        uint32_t holder = map_get(&holders, process->rank);
        are_inherited |= holder != MAP_ABSENT && process->pid != placing->processes.items[holder]->pid &&
                         overlap(process, placing->processes.items[holder]);
        map_put(&holders, process->rank, i);
    }
    map_free(&holders);
    return are_inherited;
}

static void take_stated_ranks(struct placing *placing)
{
    for (size_t i = 0; i < placing->processes.count; i++) {
        struct amd_process *process = placing->processes.items[i];
        if (process->rank == EVT_NONE)
            process->rank = rank_in_path(amd_recording_of(placing->run, process->key)->name);
    }
    if (!are_ranks_inherited(placing))
        return;
    import_note(placing->run->import, EVT_NONE, EVT_GUESSED,
                "ranks, because several processes claim the same one", placing->processes.count);
    for (size_t i = 0; i < placing->processes.count; i++)
        placing->processes.items[i]->rank = EVT_NONE;
}

/* A process with neither a rank nor GPU work, such as a launcher, joins the first one that has work. */
static bool assign_ranks(struct placing *placing, struct fault *fault)
{
    const struct amd_process *first_worker = NULL;
    uint32_t next = 0;
    take_stated_ranks(placing);
    for (size_t i = 0; i < placing->processes.count; i++) {
        const struct amd_process *process = placing->processes.items[i];
        first_worker = !first_worker && process->uses_gpu ? process : first_worker;
        if (process->rank == EVT_NONE)
            continue;
        next = process->rank >= next ? process->rank + 1 : next;
        if (!import_claim_rank(placing->run->import, process->rank,
                               process->uses_gpu ? 0 : (uint64_t)process->key + 1,
                               amd_recording_of(placing->run, process->key)->paths.items[0], fault))
            return false;
    }
    for (size_t i = 0; i < placing->processes.count; i++) {
        struct amd_process *process = placing->processes.items[i];
        if (process->rank == EVT_NONE && (process->uses_gpu || !first_worker)) {
            process->rank = next++;
            placing->has_guessed_ranks |= process->rank > 0;
        }
    }
    for (size_t i = 0; first_worker && i < placing->processes.count; i++)
        if (placing->processes.items[i]->rank == EVT_NONE)
            placing->processes.items[i]->rank = first_worker->rank;
    return true;
}

/* Clocks */

/* Where hosts are not named, processes that ran at the same time since boot are taken to share one. */
static bool share_clock(const struct amd_process *a, const struct amd_process *b)
{
    if (a->host && b->host)
        return text_equals(a->host, b->host);
    return a->key >> 32 == b->key >> 32 || overlap(a, b);
}

/* Gives each clock the number of its first process. Returns how many clocks there are. */
static size_t find_clocks(struct placing *placing)
{
    size_t count = 0;
    for (size_t i = 0; i < placing->processes.count; i++) {
        struct amd_process **all = placing->processes.items;
        size_t other = 0;
        while (other < i && !share_clock(all[other], all[i]))
            other++;
        all[i]->clock = other < i ? all[other]->clock : i;
        count += other == i;
    }
    return count;
}

/* Shifts the processes so that the first event of each clock, or else of them all, is at time 0. */
static void start_at_zero(struct placing *placing, bool for_each_clock)
{
    int64_t *starts = memory_zeroed(placing->processes.count, sizeof *starts);
    for (size_t i = 0; i < placing->processes.count; i++) {
        const struct amd_process *process = placing->processes.items[i];
        size_t clock = for_each_clock ? process->clock : 0;
        int64_t start = process->span.start + process->shift;
        starts[clock] = clock == i ? start : min_i64(starts[clock], start);
    }
    for (size_t i = 0; i < placing->processes.count; i++)
        placing->processes.items[i]->shift -= starts[for_each_clock ? placing->processes.items[i]->clock : 0];
    free(starts);
}

static bool pair_collectives(struct placing *placing, bool has_one_host, struct fault *fault)
{
    struct amd_run *run = placing->run;
    for (size_t i = 0; i < run->collectives.streams.count; i++) {
        struct collective_stream *stream = &run->collectives.streams.items[i];
        stream->rank = amd_process_of(run, stream->key.process)->rank;
        stream->zero = amd_process_of(run, stream->key.process)->shift;
    }
    if (!gpu_collectives_pair(&run->collectives, run->import, has_one_host, fault))
        return false;
    for (size_t i = 0; i < placing->processes.count; i++)
        placing->processes.items[i]->shift +=
            gpu_collectives_offset(&run->collectives, placing->processes.items[i]->rank);
    return true;
}

/* The members of a process group have been aligned, so their clocks are one. Returns by how many the clocks
 * have become fewer. */
static size_t join_clocks(struct placing *placing)
{
    const struct gpu_collectives *collectives = &placing->run->collectives;
    ARRAY(const struct amd_process *) first_members = {0}; /* by communicator */
    size_t joined = 0;
    for (size_t k = 0; k < collectives->streams.count; k++) {
        const struct collective_stream *stream = &collectives->streams.items[k];
        if (stream->communicator == EVT_NONE)
            continue;
        const struct amd_process *member = amd_process_of(placing->run, stream->key.process);
        const struct amd_process **first = array_at(&first_members, stream->communicator);
        *first = *first ? *first : member;
        size_t gone = member->clock, kept = (*first)->clock;
        joined += gone != kept;
        for (size_t i = 0; gone != kept && i < placing->processes.count; i++)
            if (placing->processes.items[i]->clock == gone)
                placing->processes.items[i]->clock = kept;
    }
    array_free(&first_members);
    return joined;
}

static bool align_processes(struct placing *placing, struct fault *fault)
{
    struct import *import = placing->run->import;
    bool has_one_file = placing->run->recordings.count == 1;
    size_t clocks = find_clocks(placing);
    start_at_zero(placing, !import->options.raw_clock);
    if (!pair_collectives(placing, clocks == 1 && (has_one_file || placing->processes.items[0]->host), fault))
        return false;
    if (!import->options.raw_clock)
        clocks -= join_clocks(placing);
    start_at_zero(placing, false);
    if (clocks > 1)
        evt_set_flags(import->trace, EVT_UNALIGNED);
    if (placing->has_guessed_ranks && !placing->run->collectives.has_pairs)
        evt_set_flags(import->trace, EVT_UNRELATED_RANKS);
    return true;
}

bool amd_place_processes(struct amd_run *run, struct fault *fault)
{
    struct placing placing = {.run = run};
    for (size_t i = 0; i < run->recordings.count; i++) {
        struct amd_recording *recording = &run->recordings.items[i];
        for (size_t k = 0; k < recording->processes.count; k++)
            if (recording->processes.items[k].span.start != INT64_MAX)
                *array_push(&placing.processes) = &recording->processes.items[k];
    }
    bool done =
        assign_ranks(&placing, fault) && (!placing.processes.count || align_processes(&placing, fault));
    array_free(&placing.processes);
    return done;
}
