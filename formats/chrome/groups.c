/* In most files, each process that has threads leads a group of its own. A GPU profiler's file has more pids,
 * for its devices, helpers and notes, and these all go with its one worker. If there are several workers,
 * files were merged. SGLang's merger then puts a tag before each pid, as in "[TP01] 4242". */
#include "formats/chrome/groups.h"

#include "base/text/decimal.h"
#include "formats/common/gpu/rank_names.h"

/* Returns the size of the pid's tag, or 0. */
static size_t tag_size(const struct chrome_process *process)
{
    const char *end = *process->pid == '[' ? strchr(process->pid, ']') : NULL;
    return end ? (size_t)(end + 1 - process->pid) : 0;
}

static bool have_same_tag(const struct chrome_process *a, const struct chrome_process *b)
{
    return tag_size(a) && strncmp(a->pid, b->pid, tag_size(a)) == 0;
}

static int compare_leaders(const void *left, const void *right)
{
    return roster_compare_ids((*(struct chrome_process *const *)left)->pid,
                              (*(struct chrome_process *const *)right)->pid);
}

/* "[TP01]" is rank 1. A tag with several numbers says nothing. */
static uint32_t rank_in_tag(const struct chrome_process *process)
{
    const char *end = process->pid + tag_size(process);
    const char *digits = strpbrk(process->pid, "0123456789");
    uint64_t rank;
    bool is_sole = digits && digits < end && decimal_unsigned(digits, end, &rank) == end - 1;
    return is_sole && rank < EVT_MAX_RANKS ? (uint32_t)rank : EVT_NONE;
}

static uint32_t stated_rank(const struct chrome_process *process)
{
    const char *names[] = {process->pid, process->name, process->labels};
    uint32_t rank = rank_in_tag(process);
    for (size_t i = 0; i < COUNT_OF(names) && rank == EVT_NONE; i++)
        rank = rank_in_name(names[i]);
    return rank;
}

/* The ranks in the names are used only if every group has one and no two are equal. */
static void keep_ranks_if_distinct(struct chrome_groups *groups)
{
    struct map seen = {0};
    for (size_t i = 0; i < groups->ranks.count; i++)
        if (groups->ranks.items[i] != EVT_NONE)
            map_put(&seen, groups->ranks.items[i], 0);
    for (size_t i = 0; seen.count < groups->ranks.count && i < groups->ranks.count; i++)
        groups->ranks.items[i] = EVT_NONE;
    map_free(&seen);
}

struct leaders {
    ARRAY(struct chrome_process *) list;
};

static struct leaders sorted_leaders(const struct chrome_roster *roster, bool are_workers)
{
    struct leaders leaders = {0};
    for (size_t i = 0; i < roster->processes.count; i++) {
        struct chrome_process *process = &roster->processes.items[i];
        if (process->has_threads && (!are_workers || process->is_worker || tag_size(process)))
            *array_push(&leaders.list) = process;
    }
    array_sort(&leaders.list, compare_leaders);
    return leaders;
}

static uint32_t group_of_follower(const struct chrome_roster *roster, const struct leaders *leaders,
                                  const struct chrome_process *process)
{
    for (size_t i = 0; tag_size(process) && i < leaders->list.count; i++)
        if (have_same_tag(process, leaders->list.items[i]))
            return leaders->list.items[i]->group;
    uint32_t group = process->launcher_lead ? roster->processes.items[process->launcher].group : 0;
    return group == EVT_NONE ? 0 : group;
}

struct chrome_groups chrome_groups_of(struct chrome_roster *roster, bool is_pytorch)
{
    struct chrome_groups groups = {.are_workers = is_pytorch};
    struct chrome_process *processes = roster->processes.items;
    for (size_t i = 0; i < roster->threads.count; i++) {
        const struct chrome_thread *thread = &roster->threads.items[i];
        bool is_used = thread->slots[TRACK_THREAD] != EVT_NONE || thread->slots[TRACK_ASYNC] != EVT_NONE;
        processes[thread->process].has_threads |= is_used && !thread->is_gpu_stream;
    }
    for (size_t i = 0; i < roster->processes.count; i++) {
        groups.are_workers |= processes[i].is_worker;
        processes[i].group = EVT_NONE;
    }
    struct leaders leaders = sorted_leaders(roster, groups.are_workers);
    for (size_t i = 0; i < leaders.list.count; i++) {
        if (!i || !have_same_tag(leaders.list.items[i], leaders.list.items[i - 1]))
            *array_push(&groups.ranks) = stated_rank(leaders.list.items[i]);
        leaders.list.items[i]->group = (uint32_t)groups.ranks.count - 1;
    }
    if (!groups.ranks.count)
        *array_push(&groups.ranks) = EVT_NONE;
    for (size_t i = 0; i < roster->processes.count; i++)
        if (processes[i].group == EVT_NONE)
            processes[i].group = group_of_follower(roster, &leaders, &processes[i]);
    array_free(&leaders.list);
    keep_ranks_if_distinct(&groups);
    return groups;
}
