#include "formats/common/gpu/collectives.h"

#include <ctype.h>
#include <pthread.h>

#include "base/order.h"
#include "formats/common/gpu/collective_series.h"
#include "spill/sorter.h"

enum { ADDED_MEMORY = 4 << 20, SORTING_MEMORY = 8 << 20, SORTED_MEMORY = 16 << 20, SORTING_KEY_WORDS = 4 };

/* Guards the kernels while the threads of a reader add or take them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct sorted_kernel {
    int64_t series, start, end, stream_position; /* the key of the sorter */
    struct stored_kernel stored;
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
    for (int64_t series = 0;
         step == STEP_ITEM && (step = sorter_next(sorter, &item, NULL, fault)) == STEP_ITEM;) {
        const struct sorted_kernel *sorted = item;
        int64_t place = collectives->kernel_count++, number = sorted->stored.stream;
        struct collective_stream *stream = &collectives->streams.items[number];
        if (!list->all.count || sorted->series != series)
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

/* Tells each stream which of its kernels have partners. Returns how many do in all. */
static int64_t tell_streams(struct gpu_collectives *collectives, const struct series_list *list,
                            const size_t *series_of)
{
    for (size_t i = 0; i < collectives->streams.count; i++) {
        struct collective_stream *stream = &collectives->streams.items[i];
        if (!stream->next_place || series_of[i] >= list->all.count)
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
    if (done)
        series_form_groups(&list, collectives, import, shares_one_clock);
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
