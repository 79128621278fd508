#include "formats/common/gpu/collectives.h"

#include <ctype.h>
#include <pthread.h>

#include "base/order.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "spill/sorter.h"

enum {
    END_TOLERANCE_NS = 50000, /* the kernels of one operation usually end within this of each other */
    MOST_COMPARED = 256,      /* pairs of kernels, to see whether two series agree */
};

enum { ADDED_MEMORY = 4 << 20, SORTING_MEMORY = 8 << 20, SORTED_MEMORY = 16 << 20, SORTING_KEY_WORDS = 4 };

/* Guards the kernels while the threads of a reader add or take them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct stored_kernel {
    struct collective_kernel kernel; /* once it is sorted, its times are on the shared clock */
    int64_t stream;
    int64_t next_place; /* of the next kernel of its stream, plus 1; 0 if there is none */
};

struct sorted_kernel {
    int64_t series, start, end, stream_position; /* the key of the sorter */
    struct stored_kernel stored;
};

/* The kernels that one rank ran for one named group, or else on one stream, in the order of time. */
struct series {
    const struct collective_stream *stream; /* any of its streams, for their rank, device and group */
    struct paged *kernels;
    int64_t first_place, count;
    struct series *leader; /* the first series of its group; NULL until it has joined one */
    int64_t shift;         /* its kernel k + shift goes with the leader's kernel k */
    int64_t lag;           /* by how much its clock is behind the leader's; 0 unless that is certain */
    uint32_t communicator;
    int64_t first_paired, paired_count;
};

struct series_list {
    ARRAY(struct series) all;
};

struct members {
    ARRAY(uint32_t) list;
};

enum evt_operation collective_operation_named(const char *name)
{
    /* A word must come before any shorter word that it contains. If the host does not name the operation,
     * NCCL's SendRecv is most often an all-to-all. */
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

void gpu_collectives_add(struct gpu_collectives *collectives, const struct collective_stream_key *key,
                         struct collective_kernel kernel)
{
    pthread_mutex_lock(&lock);
    if (!collectives->kernel_count)
        paged_start(&collectives->kernels, sizeof(struct stored_kernel), ADDED_MEMORY);
    uint32_t stream = interner_add(&collectives->keys, key, sizeof *key);
    if (stream == collectives->streams.count)
        *array_push(&collectives->streams) = (struct collective_stream){*key, .communicator = EVT_NONE};
    *(struct stored_kernel *)paged_change(&collectives->kernels, (uint64_t)collectives->kernel_count++) =
        (struct stored_kernel){kernel, stream};
    pthread_mutex_unlock(&lock);
}

void gpu_collectives_add_on(struct gpu_collectives *collectives, int64_t source,
                            const struct location_key *stream, struct evt_span span,
                            enum evt_operation operation)
{
    struct collective_stream_key key = {source, stream->process, stream->device, stream->thread,
                                        stream->thread};
    gpu_collectives_add(collectives, &key,
                        (struct collective_kernel){span, operation, EVT_UNKNOWN, EVT_UNKNOWN});
}

/* Sorting the kernels into series */

static int compare_groups(const struct collective_stream *a, const struct collective_stream *b)
{
    return a->key.group && b->key.group ? strcmp(a->key.group, b->key.group)
                                        : COMPARE(!a->key.group, !b->key.group);
}

static int compare_series(const struct collective_stream *a, const struct collective_stream *b)
{
    int order = compare_groups(a, b);
    order = order ? order : COMPARE(a->rank, b->rank);
    if (order || a->key.group)
        return order;
    return a->key.device != b->key.device ? COMPARE(a->key.device, b->key.device)
                                          : COMPARE(a->key.name, b->key.name);
}

/* Threads add streams in any order, so ties are broken by what the source says. */
static int compare_streams(const void *streams, uint32_t left, uint32_t right)
{
    const struct collective_stream *a = (const struct collective_stream *)streams + left;
    const struct collective_stream *b = (const struct collective_stream *)streams + right;
    int order = compare_series(a, b);
    order = order ? order : COMPARE(a->key.source, b->key.source);
    return order ? order : COMPARE(left, right);
}

/* Returns the number of each stream's series, by the stream's position, for the caller to free. */
static uint32_t *number_series(const struct gpu_collectives *collectives, const uint32_t *positions)
{
    size_t count = collectives->streams.count;
    const struct collective_stream **sorted = memory_zeroed(count, sizeof(struct collective_stream *));
    for (size_t i = 0; i < count; i++)
        sorted[positions[i]] = &collectives->streams.items[i];
    uint32_t *numbers = memory_zeroed(count, sizeof *numbers);
    for (size_t i = 1; i < count; i++)
        numbers[i] = numbers[i - 1] + (compare_series(sorted[i - 1], sorted[i]) != 0);
    free(sorted);
    return numbers;
}

/* Moves the kernels to the shared clock. Those without a length are left out. So are those before 1970 or
 * after 2043, so that no sum of a few differences can overflow. */
static void sort_kernels(struct gpu_collectives *collectives, struct sorter *sorter)
{
    uint32_t *positions =
        order_positions(collectives->streams.count, compare_streams, collectives->streams.items);
    uint32_t *series = number_series(collectives, positions);
    for (int64_t i = 0; i < collectives->kernel_count; i++) {
        struct stored_kernel stored =
            *(const struct stored_kernel *)paged_get(&collectives->kernels, (uint64_t)i);
        struct evt_span *span = &stored.kernel.span;
        int64_t zero = collectives->streams.items[stored.stream].zero;
        if (span->end <= span->start || (int128)span->start + zero < 0 ||
            (int128)span->end + zero >= EVT_TIME_LIMIT / 2)
            continue;
        *span = (struct evt_span){span->start + zero, span->end + zero};
        uint32_t position = positions[stored.stream];
        *(struct sorted_kernel *)sorter_add(sorter, sizeof(struct sorted_kernel)) =
            (struct sorted_kernel){series[position], span->start, span->end, position, stored};
    }
    free(series);
    free(positions);
}

/* Stores the kernels again, series after series, and chains those of each stream. `series_of` is by stream.
 */
static bool split_into_series(struct gpu_collectives *collectives, struct series_list *list,
                              size_t *series_of, struct fault *fault)
{
    struct paged *kernels = &collectives->kernels;
    struct sorter *sorter = sorter_new(SORTING_KEY_WORDS, SORTING_MEMORY);
    sort_kernels(collectives, sorter);
    enum step step = paged_ok(kernels, fault) ? STEP_ITEM : STEP_FAILED;
    paged_free(kernels);
    paged_start(kernels, sizeof(struct stored_kernel), SORTED_MEMORY);
    collectives->kernel_count = 0;
    int64_t *last_places = memory_zeroed(collectives->streams.count, sizeof *last_places);
    const void *item;
    for (int64_t series = -1;
         step == STEP_ITEM && (step = sorter_next(sorter, &item, NULL, fault)) == STEP_ITEM;) {
        const struct sorted_kernel *sorted = item;
        int64_t place = collectives->kernel_count++, number = sorted->stored.stream;
        struct collective_stream *stream = &collectives->streams.items[number];
        if (sorted->series != series)
            *array_push(&list->all) = (struct series){stream, kernels, place, .communicator = EVT_NONE};
        series = sorted->series;
        list->all.items[series_of[number] = list->all.count - 1].count++;
        *(struct stored_kernel *)paged_change(kernels, (uint64_t)place) = sorted->stored;
        if (stream->next_place)
            ((struct stored_kernel *)paged_change(kernels, (uint64_t)last_places[number]))->next_place =
                place + 1;
        else
            stream->next_place = place + 1;
        last_places[number] = place;
    }
    free(last_places);
    sorter_free(sorter);
    return step == STEP_END;
}

/* Pairing the series */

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

/* Returns the number of kernels that have partners. */
static int64_t tell_streams(struct gpu_collectives *collectives, const struct series_list *list,
                            const size_t *series_of)
{
    for (size_t i = 0; i < collectives->streams.count; i++) {
        struct collective_stream *stream = &collectives->streams.items[i];
        if (!stream->next_place)
            continue;
        const struct series *series = &list->all.items[series_of[i]];
        stream->communicator = series->communicator;
        stream->first = series->first_place + series->first_paired;
        stream->end = stream->first + series->paired_count;
    }
    int64_t paired = 0;
    for (size_t i = 0; i < list->all.count; i++)
        paired += list->all.items[i].paired_count;
    return paired;
}

bool gpu_collectives_pair(struct gpu_collectives *collectives, struct import *import, bool shares_one_clock,
                          struct fault *fault)
{
    if (!collectives->kernel_count)
        return true;
    struct series_list list = {0};
    size_t *series_of = memory_zeroed(collectives->streams.count, sizeof *series_of);
    bool done = split_into_series(collectives, &list, series_of, fault);
    for (size_t i = 0; done && i < list.all.count; i++)
        if (!list.all.items[i].leader)
            collectives->has_pairs |= form_group(&list, &list.all.items[i], import, shares_one_clock);
    if (collectives->has_pairs && !shares_one_clock && !import->options.raw_clock) {
        choose_offsets(collectives, &list);
        note_offsets(collectives, import);
    }
    import_note(import, EVT_NONE, EVT_REMARK, "communication kernels whose partners were not found",
                (uint64_t)(collectives->kernel_count - tell_streams(collectives, &list, series_of)));
    array_free(&list.all);
    free(series_of);
    return done && paged_ok(&collectives->kernels, fault);
}

/* Recording */

/* The sequence is set here, because the matcher counts by rank and would mix up the GPUs of one process. */
bool gpu_collectives_next(struct gpu_collectives *collectives, struct collective_stream *stream,
                          int64_t latest_end, int64_t *end, struct evt_collective *fields)
{
    bool is_found = false;
    pthread_mutex_lock(&lock);
    while (!is_found && stream->next_place) {
        int64_t place = stream->next_place - 1;
        const struct stored_kernel *stored = paged_get(&collectives->kernels, (uint64_t)place);
        const struct collective_kernel *kernel = &stored->kernel;
        if ((*end = kernel->span.end - stream->zero) > latest_end)
            break;
        stream->next_place = stored->next_place;
        is_found = place >= stream->first && place < stream->end;
        *fields = (struct evt_collective){.operation = kernel->operation,
                                          .root = EVT_UNKNOWN,
                                          .sent = kernel->sent,
                                          .received = kernel->received,
                                          .duration = kernel->span.end - kernel->span.start,
                                          .sequence = place - stream->first + 1};
    }
    pthread_mutex_unlock(&lock);
    return is_found;
}

void gpu_collectives_record(struct gpu_collectives *collectives, struct collective_stream *stream,
                            struct timeline *timeline, uint32_t slot)
{
    int64_t end;
    for (struct evt_collective fields; gpu_collectives_next(collectives, stream, INT64_MAX, &end, &fields);)
        timeline_point_in_ending(timeline, slot, end, EVT_COLLECTIVE, stream->communicator)->collective =
            fields;
}

bool gpu_collectives_close(struct gpu_collectives *collectives, struct fault *fault)
{
    bool is_sound = paged_ok(&collectives->kernels, fault);
    interner_free(&collectives->keys);
    array_free(&collectives->streams);
    paged_free(&collectives->kernels);
    array_free(&collectives->offsets);
    return is_sound;
}
