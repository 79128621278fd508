#include "formats/common/gpu/collectives.h"

#include <ctype.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

enum {
    END_TOLERANCE_NS = 50000, /* the kernels of one operation usually end within this of each other */
    MOST_COMPARED = 256,      /* pairs of kernels, to see whether two series agree */
};

/* One rank's kernels of one named group, or else of one stream, in order. */
struct series {
    struct collective_kernel *kernels;
    int64_t count;
    struct series *leader; /* the first series of its group; NULL until it has joined one */
    int64_t shift;         /* its kernel k + shift goes with the leader's kernel k */
    int64_t lag;           /* by how much its clock is behind the leader's; 0 unless that is certain */
};

struct series_list {
    ARRAY(struct series) all;
};

struct members {
    ARRAY(uint32_t) list;
};

enum evt_operation collective_operation_named(const char *name)
{
    /* Those that hold another come first. Without the host's word, NCCL's SendRecv is mostly an all-to-all.
     */
    static const struct {
        const char *word;
        enum evt_operation operation;
    } words[] = {{"allreduce", EVT_ALLREDUCE}, {"crossdevicereduce", EVT_ALLREDUCE},
                 {"allgather", EVT_ALLGATHER}, {"reducescatter", EVT_REDUCE_SCATTER},
                 {"alltoall", EVT_ALLTOALL},   {"sendrecv", EVT_ALLTOALL},
                 {"broadcast", EVT_BROADCAST}, {"barrier", EVT_BARRIER},
                 {"reduce", EVT_REDUCE},       {"gather", EVT_GATHER},
                 {"scatter", EVT_SCATTER}};
    char letters[128];
    size_t size = 0;
    for (; *name && size + 1 < sizeof letters; name++)
        if (isalpha((unsigned char)*name))
            letters[size++] = (char)tolower((unsigned char)*name);
    letters[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(letters, words[i].word))
            return words[i].operation;
    return EVT_OPERATION_OTHER;
}

struct collective_kernel collective_kernel_on(const struct location_key *stream, struct evt_span span,
                                              enum evt_operation operation)
{
    return (struct collective_kernel){.device = (uint32_t)stream->device,
                                      .process = stream->process,
                                      .stream = stream->thread,
                                      .stream_name = stream->thread,
                                      .span = span,
                                      .operation = operation,
                                      .sent = EVT_UNKNOWN,
                                      .received = EVT_UNKNOWN};
}

struct location_key collective_kernel_stream(const struct collective_kernel *kernel)
{
    return (struct location_key){kernel->process, EVT_GPU_STREAM, kernel->device, kernel->stream};
}

/* Times before 1970 or after 2043 are left out, so that no sum of a few differences can overflow. */
void gpu_collectives_add(struct gpu_collectives *collectives, struct collective_kernel kernel, int64_t zero)
{
    if (kernel.span.end <= kernel.span.start || (int128)kernel.span.start + zero < 0 ||
        (int128)kernel.span.end + zero >= EVT_TIME_LIMIT / 2)
        return;
    kernel.span.start += zero;
    kernel.span.end += zero;
    *array_push(&collectives->kernels) = kernel;
}

static int compare_groups(const struct collective_kernel *a, const struct collective_kernel *b)
{
    return a->group && b->group ? strcmp(a->group, b->group) : COMPARE(!a->group, !b->group);
}

static int compare_series(const struct collective_kernel *a, const struct collective_kernel *b)
{
    int order = compare_groups(a, b);
    order = order ? order : COMPARE(a->rank, b->rank);
    if (order || a->group)
        return order;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->stream_name, b->stream_name);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct collective_kernel *a = left, *b = right;
    int order = compare_series(a, b);
    order = order ? order : COMPARE(a->span.start, b->span.start);
    return order ? order : COMPARE(a->span.end, b->span.end);
}

static struct series_list split_into_series(struct gpu_collectives *collectives)
{
    struct series_list list = {0};
    array_sort(&collectives->kernels, compare_kernels);
    for (size_t i = 0; i < collectives->kernels.count; i++) {
        struct collective_kernel *kernel = &collectives->kernels.items[i];
        kernel->communicator = EVT_NONE;
        if (!i || compare_series(kernel - 1, kernel))
            array_push(&list.all)->kernels = kernel;
        list.all.items[list.all.count - 1].count++;
    }
    return list;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t median_of(int64_t *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

/* How well two series go together at some shift. */
struct agreement {
    bool has_same_operations; /* over at least half of each */
    int64_t lag,
        scatter; /* the median by which the second's ends are earlier, and the median error of that */
    int64_t tolerance;
};

static struct agreement compare_ends(const struct series *leader, const struct series *other, int64_t shift)
{
    int64_t first = max_i64(-shift, 0), end = min_i64(leader->count, other->count - shift);
    if (2 * (end - first) < max_i64(leader->count, other->count))
        return (struct agreement){0};
    int64_t lags[MOST_COMPARED], lengths[MOST_COMPARED];
    size_t count = 0;
    for (int64_t k = first; k < end; k += (end - first - 1) / MOST_COMPARED + 1, count++) {
        const struct collective_kernel *a = &leader->kernels[k], *b = &other->kernels[k + shift];
        if (a->operation != b->operation)
            return (struct agreement){0};
        lags[count] = a->span.end - b->span.end;
        lengths[count] = min_i64(a->span.end - a->span.start, b->span.end - b->span.start);
    }
    struct agreement agreement = {true, median_of(lags, count)};
    for (size_t i = 0; i < count; i++)
        lags[i] = llabs(lags[i] - agreement.lag);
    agreement.scatter = median_of(lags, count);
    agreement.tolerance = END_TOLERANCE_NS + median_of(lengths, count) / 10;
    return agreement;
}

/* The kernel of a series that ends nearest to the first one of another. */
static int64_t nearest_kernel(const struct series *series, const struct series *other)
{
    int64_t end = other->kernels->span.end, k = 0;
    while (k + 1 < series->count &&
           llabs(series->kernels[k + 1].span.end - end) <= llabs(series->kernels[k].span.end - end))
        k++;
    return k;
}

/* Recordings may start at different operations. Then the clocks, as they are, have to say by how many. A
 * group that is named and has equally many kernels needs no such proof, but is still given the best fit.
 * On one clock, kernels that end steadily apart belong to different groups. */
static bool join(struct series *leader, struct series *other, bool shares_one_clock)
{
    const int64_t shifts[] = {0, nearest_kernel(other, leader) - nearest_kernel(leader, other)};
    bool is_named = leader->kernels->group != NULL;
    int64_t least_scatter = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(shifts); i++) {
        struct agreement found = compare_ends(leader, other, shifts[i]);
        bool is_whole = !shifts[i] && leader->count == other->count;
        bool clocks_agree = (llabs(found.lag) - found.tolerance) / 3 <= found.scatter;
        bool ends_together =
            found.scatter <= found.tolerance && (clocks_agree || (is_whole && !shares_one_clock));
        if (!found.has_same_operations || !(ends_together || (is_named && is_whole)) ||
            found.scatter >= least_scatter)
            continue;
        least_scatter = found.scatter;
        other->leader = leader;
        other->shift = shifts[i];
        other->lag = clocks_agree || !ends_together ? 0 : found.lag;
    }
    return other->leader != NULL;
}

/* The ranks in a group's text. PyTorch shortens a long list to "[0, 1, ..., 63]", which goes on evenly. */
static void add_named_members(const char *group, struct members *members)
{
    const char *at = strrchr(group, '['), *end = group + strlen(group);
    bool has_dots = false;
    for (uint64_t rank; at && at < end;) {
        has_dots |= *at == '.';
        const char *after = decimal_unsigned(at, end, &rank);
        at = after ? after : at + 1;
        if (!after || rank >= EVT_MAX_RANKS)
            continue;
        const uint32_t *last = members->list.count > 1 ? &members->list.items[members->list.count - 1] : NULL;
        uint32_t stride = has_dots && last && last[0] > last[-1] ? last[0] - last[-1] : 0;
        for (uint64_t next = stride ? (uint64_t)*last + stride : rank; next < rank; next += stride)
            *array_push(&members->list) = (uint32_t)next;
        *array_push(&members->list) = (uint32_t)rank;
    }
}

static bool is_on_same_gpu(const struct series *a, const struct series *b)
{
    return a->kernels->rank == b->kernels->rank && a->kernels->device == b->kernels->device;
}

/* Gathers the leader's group, and gives a communicator to the operations that all its series have. Returns
 * whether the group connects several ranks. */
static bool form_group(struct series_list *list, struct series *leader, struct import *import,
                       bool shares_one_clock)
{
    const char *group = leader->kernels->group;
    struct series *end = list->all.items + list->all.count;
    struct members members = {0};
    *array_push(&members.list) = leader->kernels->rank;
    leader->leader = leader;
    const struct series *newest = leader; /* of the members */
    int64_t first = 0, last = leader->count;
    bool has_stranger = false; /* a member of a named group whose kernels do not fit */
    for (struct series *other = leader + 1; other < end && !compare_groups(leader->kernels, other->kernels);
         other++) {
        if (other->leader || is_on_same_gpu(other, newest))
            continue;
        if (join(leader, other, shares_one_clock || other->kernels->rank == leader->kernels->rank)) {
            newest = other;
            *array_push(&members.list) = other->kernels->rank;
            first = max_i64(first, -other->shift);
            last = min_i64(last, other->count - other->shift);
        } else if (group) {
            has_stranger = true;
            *other = (struct series){.kernels = other->kernels, .leader = leader};
        }
    }
    bool has_pairs = members.list.count > 1;
    if (group && strpbrk(strrchr(group, '[') ? strrchr(group, '[') : "", "0123456789")) {
        members.list.count = 0;
        add_named_members(group, &members);
    }
    if ((has_pairs || group) && !has_stranger) {
        struct evt_communicator definition = {.name = group ? group : "GPU streams",
                                              .identity = leader - list->all.items,
                                              .members = members.list.items,
                                              .size = (uint32_t)members.list.count};
        uint32_t communicator = evt_define_communicator(import->trace, &definition);
        for (struct series *member = leader; member < end; member++)
            for (int64_t k = first; member->leader == leader && k < last; k++) {
                member->kernels[k + member->shift].communicator = communicator;
                member->kernels[k + member->shift].sequence = k - first + 1;
            }
        import_note(import, EVT_NONE, EVT_GUESSED, "process groups, from GPU kernels that end together",
                    !group);
    }
    array_free(&members.list);
    return newest->kernels->rank != leader->kernels->rank;
}

/* Passes offsets on from rank to rank along the groups, until none is new. Each set of ranks that groups
 * connect starts from the clock of its first. */
static void choose_offsets(struct gpu_collectives *collectives, const struct series_list *list)
{
    ARRAY(bool) is_known = {0};
    for (size_t i = 0; i < list->all.count; i++)
        array_extend(&is_known, (size_t)list->all.items[i].kernels->rank + 1);
    array_extend(&collectives->offsets, is_known.count);
    int64_t *offsets = collectives->offsets.items;
    for (size_t seed = 0; seed < list->all.count; seed++) {
        bool has_grown = !is_known.items[list->all.items[seed].kernels->rank];
        is_known.items[list->all.items[seed].kernels->rank] = true;
        while (has_grown) {
            has_grown = false;
            for (const struct series *series = list->all.items; series < list->all.items + list->all.count;
                 series++) {
                uint32_t own = series->kernels->rank, leading = series->leader->kernels->rank;
                if (!series->count || is_known.items[own] == is_known.items[leading])
                    continue;
                if (is_known.items[leading])
                    offsets[own] = offsets[leading] + series->lag;
                else
                    offsets[leading] = offsets[own] - series->lag;
                has_grown = is_known.items[own] = is_known.items[leading] = true;
            }
        }
    }
    array_free(&is_known);
}

static void note_offsets(const struct gpu_collectives *collectives, struct import *import)
{
    for (uint32_t rank = 0; rank < collectives->offsets.count; rank++) {
        if (!collectives->offsets.items[rank] || !import_takes_rank(import, rank))
            continue;
        char digits[NUMBER_TEXT_SIZE];
        *text_put_integer(digits, collectives->offsets.items[rank]) = '\0';
        evt_add_metadata(import->trace, rank, EVT_KEY_OFFSET, digits);
        evt_note(import->trace, EVT_GUESSED, "clock offsets, from the ends of GPU collectives", 1);
    }
}

static int compare_sources(const void *left, const void *right)
{
    const struct collective_kernel *a = left, *b = right;
    return a->source != b->source ? COMPARE(a->source, b->source) : compare_kernels(a, b);
}

void gpu_collectives_pair(struct gpu_collectives *collectives, struct import *import, bool shares_one_clock)
{
    struct series_list list = split_into_series(collectives);
    for (size_t i = 0; i < list.all.count; i++)
        if (!list.all.items[i].leader)
            collectives->has_pairs |= form_group(&list, &list.all.items[i], import, shares_one_clock);
    if (collectives->has_pairs && !shares_one_clock && !import->options.raw_clock) {
        choose_offsets(collectives, &list);
        note_offsets(collectives, import);
    }
    array_free(&list.all);
    uint64_t unpaired = 0;
    for (size_t i = 0; i < collectives->kernels.count; i++)
        unpaired += collectives->kernels.items[i].communicator == EVT_NONE;
    import_note(import, EVT_NONE, EVT_REMARK, "communication kernels whose partners were not found",
                unpaired);
    array_sort(&collectives->kernels, compare_sources);
}

/* The sequence is set here, since the matcher counts by rank and so would mix the GPUs of one process. */
struct evt_collective collective_kernel_fields(const struct collective_kernel *kernel)
{
    return (struct evt_collective){.operation = kernel->operation,
                                   .root = EVT_UNKNOWN,
                                   .sent = kernel->sent,
                                   .received = kernel->received,
                                   .duration = kernel->span.end - kernel->span.start,
                                   .sequence = kernel->sequence};
}

void collective_kernel_record(const struct collective_kernel *kernel, struct timeline *timeline,
                              uint32_t slot, int64_t zero)
{
    if (kernel->communicator == EVT_NONE)
        return;
    timeline_point_in_ending(timeline, slot, kernel->span.end - zero, EVT_COLLECTIVE, kernel->communicator)
        ->collective = collective_kernel_fields(kernel);
}

void gpu_collectives_free(struct gpu_collectives *collectives)
{
    array_free(&collectives->kernels);
    array_free(&collectives->offsets);
}
