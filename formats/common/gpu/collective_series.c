#include "formats/common/gpu/collective_series.h"

#include "base/text/decimal.h"
#include "base/text/text.h"

enum {
    END_TOLERANCE_NS = 50000, /* the kernels of one operation usually end within this of each other */
    MOST_COMPARED = 256,      /* pairs of kernels, to see whether two series agree */
};

struct members {
    ARRAY(uint32_t) list;
};

static struct collective_kernel kernel_at(const struct series *series, int64_t k)
{
    return ((const struct stored_kernel *)paged_get(series->kernels, (uint64_t)(series->first_place + k)))
        ->kernel;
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
    bool has_same_operations; /* they do over at least half of each series */
    int64_t lag,
        /* `lag` is the median time by which the second series ends its kernels earlier, and `scatter` is the
         * median deviation from that. */
        scatter;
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
        struct collective_kernel a = kernel_at(leader, k), b = kernel_at(other, k + shift);
        if (a.operation != b.operation)
            return (struct agreement){0};
        lags[count] = a.span.end - b.span.end;
        lengths[count] = min_i64(a.span.end - a.span.start, b.span.end - b.span.start);
    }
    struct agreement agreement = {true, median_of(lags, count)};
    for (size_t i = 0; i < count; i++)
        lags[i] = llabs(lags[i] - agreement.lag);
    agreement.scatter = median_of(lags, count);
    agreement.tolerance = END_TOLERANCE_NS + median_of(lengths, count) / 10;
    return agreement;
}

/* Returns the kernel of a series whose end is nearest to that of the other series' first kernel. */
static int64_t nearest_kernel(const struct series *series, const struct series *other)
{
    int64_t end = kernel_at(other, 0).span.end, k = 0;
    while (k + 1 < series->count &&
           llabs(kernel_at(series, k + 1).span.end - end) <= llabs(kernel_at(series, k).span.end - end))
        k++;
    return k;
}

/* Tries to add a series to the leader's group. Recordings may start at different operations, and then only
 * the unaligned clocks can tell by how many. A named group with equally many kernels needs no such proof, but
 * still gets the shift that fits best. On a single clock, kernels that end a steady time apart belong to
 * different groups. */
static bool join(struct series *leader, struct series *other, bool shares_one_clock)
{
    const int64_t shifts[] = {0, nearest_kernel(other, leader) - nearest_kernel(leader, other)};
    bool is_named = leader->stream->key.group != NULL;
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

/* Adds the ranks that a group's text lists. PyTorch shortens a long list to "[0, 1, ..., 63]", which goes on
 * evenly. */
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
    return a->stream->rank == b->stream->rank && a->stream->key.device == b->stream->key.device;
}

/* Gathers the leader's group, and gives a communicator to the operations that all its series have. Returns
 * whether the group connects several ranks. */
static bool form_group(struct series_list *list, struct series *leader, struct import *import,
                       bool shares_one_clock)
{
    const char *group = leader->stream->key.group;
    struct series *end = list->all.items + list->all.count;
    struct members members = {0};
    *array_push(&members.list) = leader->stream->rank;
    leader->leader = leader;
    const struct series *newest = leader; /* the member that joined last */
    int64_t first = 0, last = leader->count;
    bool has_stranger = false; /* a member of a named group whose kernels do not fit */
    for (struct series *other = leader + 1; other < end && !compare_groups(leader->stream, other->stream);
         other++) {
        if (other->leader || is_on_same_gpu(other, newest))
            continue;
        if (join(leader, other, shares_one_clock || other->stream->rank == leader->stream->rank)) {
            newest = other;
            *array_push(&members.list) = other->stream->rank;
            first = max_i64(first, -other->shift);
            last = min_i64(last, other->count - other->shift);
        } else if (group) {
            has_stranger = true;
            other->count = 0; /* so it has no say in the offsets */
            other->leader = leader;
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
        for (struct series *member = leader; member < end; member++) {
            if (member->leader != leader || first >= last)
                continue;
            member->communicator = communicator;
            member->first_paired = first + member->shift;
            member->paired_count = last - first;
        }
        import_note(import, EVT_NONE, EVT_GUESSED, "process groups, from GPU kernels that end together",
                    !group);
    }
    array_free(&members.list);
    return newest->stream->rank != leader->stream->rank;
}

/* Passes clock offsets on from rank to rank along the groups, until no further rank gets one. Each set of
 * ranks that the groups connect uses the clock of its first rank. */
static void choose_offsets(struct gpu_collectives *collectives, const struct series_list *list)
{
    ARRAY(bool) is_known = {0};
    for (size_t i = 0; i < list->all.count; i++)
        array_extend(&is_known, (size_t)list->all.items[i].stream->rank + 1);
    array_extend(&collectives->offsets, is_known.count);
    int64_t *offsets = collectives->offsets.items;
    for (size_t seed = 0; seed < list->all.count; seed++) {
        bool has_grown = !is_known.items[list->all.items[seed].stream->rank];
        is_known.items[list->all.items[seed].stream->rank] = true;
        while (has_grown) {
            has_grown = false;
            for (const struct series *series = list->all.items; series < list->all.items + list->all.count;
                 series++) {
                uint32_t own = series->stream->rank, leading = series->leader->stream->rank;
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

void series_form_groups(struct series_list *list, struct gpu_collectives *collectives, struct import *import,
                        bool shares_one_clock)
{
    for (size_t i = 0; i < list->all.count; i++)
        if (!list->all.items[i].leader)
            collectives->has_pairs |= form_group(list, &list->all.items[i], import, shares_one_clock);
    if (collectives->has_pairs && !shares_one_clock && !import->options.raw_clock) {
        choose_offsets(collectives, list);
        note_offsets(collectives, import);
    }
}
