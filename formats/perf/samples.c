#include "formats/perf/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/files/folder.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "formats/common/gpu/rank_names.h"

enum { SAMPLE_KEY_WORDS = 2, MOST_PACES = 1 << 16, FEWEST_PACES = 8 };

/* A period is cut to an hour, which keeps the sums of periods in range. */
#define LONGEST_PERIOD_NS 3600e9
/* The sampled time of a thread is cut to a year, which keeps its beginning in range. */
#define LONGEST_THREAD_NS (LONGEST_PERIOD_NS * 24 * 365)

#define SLOWEST_CLOCK_GHZ 0.4
#define FASTEST_CLOCK_GHZ 7.0

struct sample {
    int64_t slot, time;
    int64_t weight; /* its period, or 1 if that is not known */
    uint32_t path, event;
};

/* Collecting */

/* Frames without a symbol are told apart by their object, as "[libm.so.6]". */
static uint32_t define_region(struct import *import, const char *symbol, const char *object)
{
    object = text_equals(object, "inlined") || text_equals(object, "[unknown]") ? "" : object;
    bool has_symbol = *symbol && !text_equals(symbol, "[unknown]");
    char *stand_in = *object == '[' ? memory_printf("%s", object)
                                    : memory_printf("[%s]", *object ? path_name(object) : "unknown");
    uint32_t region =
        import_region(import, &(struct evt_region){.name = has_symbol ? symbol : stand_in, .module = object});
    free(stand_in);
    return region;
}

static inline void append_frame(struct bytes *text, const struct perf_frame *frame)
{
    uint8_t *to = bytes_room(text, piece_size(frame->symbol) + piece_size(frame->object) + 2);
    to = mempcpy(to, frame->symbol.start, piece_size(frame->symbol));
    *to++ = '\0';
    to = mempcpy(to, frame->object.start, piece_size(frame->object));
    *to++ = '\0';
    bytes_end_at(text, to);
}

/* `text` is a frame as append_frame wrote it. */
static uint32_t region_of_text(struct samples *samples, const char *text, size_t size)
{
    uint32_t number = interner_add(&samples->frames, text, size);
    if (UNLIKELY(number == samples->regions.count))
        *array_push(&samples->regions) = define_region(samples->import, text, text + strlen(text) + 1);
    return samples->regions.items[number];
}

uint32_t samples_region(struct samples *samples, const struct perf_frame *frame)
{
    struct bytes *text = &samples->frame_text;
    text->count = 0;
    append_frame(text, frame);
    return region_of_text(samples, (const char *)text->items, text->count);
}

uint32_t samples_path(struct samples *samples, uint32_t parent, uint32_t region)
{
    uint32_t path = map_get(&samples->paths, map_pair(parent, region));
    if (UNLIKELY(path == MAP_ABSENT)) {
        path = evt_define_path(samples->import->trace, parent, region);
        map_put(&samples->paths, map_pair(parent, region), path);
    }
    return path;
}

void samples_add_frame(struct samples *samples, const struct perf_frame *frame)
{
    append_frame(&samples->stack, frame);
}

/* Returns where the NUL-ended text starts whose NUL is the last byte before `end`. */
static const char *start_of_last_text(const char *start, const char *end)
{
    const char *earlier_nul = memrchr(start, '\0', (size_t)(end - 1 - start));
    return earlier_nul ? earlier_nul + 1 : start;
}

uint32_t samples_take_stack(struct samples *samples)
{
    const char *start = (const char *)samples->stack.items, *end = start + samples->stack.count;
    uint64_t hash = hash_bytes(start, samples->stack.count);
    samples->stack.count = 0;
    uint32_t path = map_get(&samples->paths_by_stack, hash);
    if (LIKELY(path != MAP_ABSENT))
        return path;
    for (path = EVT_NONE; end > start;) {
        const char *frame = start_of_last_text(start, start_of_last_text(start, end));
        path = samples_path(samples, path, region_of_text(samples, frame, (size_t)(end - frame)));
        end = frame;
    }
    map_put(&samples->paths_by_stack, hash, path);
    return path;
}

/* Returns whether an event is `kind`, with or without modifiers, as in "cycles:u" or "cpu-clock/freq=99/". */
static bool is_event(const char *name, const char *kind)
{
    return text_starts_with(name, kind) && strchr(":/", name[strlen(kind)]);
}

/* A processor with two kinds of core reports one event as "cpu_core/cycles/" and "cpu_atom/cycles/". */
static struct piece without_core_kind(struct piece name)
{
    const size_t size = strlen("cpu_core/");
    if (piece_size(name) <= size ||
        (memcmp(name.start, "cpu_core/", size) != 0 && memcmp(name.start, "cpu_atom/", size) != 0))
        return name;
    const char *slash = memchr(name.start + size, '/', piece_size(name) - size);
    return (struct piece){name.start + size, slash ? slash : name.end};
}

/* The modifiers in "cycles:ppp" and "cycles:P" only ask for exact addresses. */
static struct piece without_precision(struct piece name)
{
    const char *end = name.end;
    while (end > name.start && (end[-1] == 'p' || end[-1] == 'P'))
        end--;
    return end > name.start && end[-1] == ':' ? (struct piece){name.start, end - 1} : name;
}

static uint32_t find_event(struct samples *samples, const struct perf_heading *heading)
{
    struct piece text = without_precision(without_core_kind(heading->event));
    uint32_t number = interner_add(&samples->event_names, text.start, piece_size(text));
    if (UNLIKELY(number == samples->events.count)) {
        const char *name = samples->event_names.keys.items[number].bytes;
        *array_push(&samples->events) = (struct sampled_event){
            .name = *name ? name : "weight",
            .counts_nanoseconds = is_event(name, "cpu-clock") || is_event(name, "task-clock"),
            .counts_cycles =
                is_event(name, "cycles") || is_event(name, "cpu-cycles") || is_event(name, "ref-cycles")};
    }
    struct sampled_event *event = &samples->events.items[number];
    event->counts_nanoseconds &= heading->period >= 0;
    event->counts_cycles &= heading->period >= 0;
    event->lacks_times |= heading->time < 0;
    return number;
}

/* Every CPU has an idle task, and all have the id 0. They get ids above those of real threads. */
static const int64_t first_idle_task = INT64_C(1) << 32;

/* Where threads have no ids, each command stands for one. */
static uint32_t find_slot(struct samples *samples, const struct perf_heading *heading)
{
    size_t size = piece_size(heading->command);
    struct location_key key = {
        .process = (int64_t)map_pair((uint32_t)samples->files.count - 1, (uint32_t)heading->pid),
        .thread = heading->tid};
    if (heading->tid == 0 && heading->cpu >= 0)
        key.thread = first_idle_task + heading->cpu;
    if (heading->tid < 0)
        key.thread = -1 - (int64_t)interner_add(&samples->commands.texts, heading->command.start, size);
    uint32_t slot = location_slots_find(&samples->slots, &key);
    if (size) /* the latest name counts, as a thread is named after it has started */
        map_put(&samples->commands.by_id, slot,
                interner_add(&samples->commands.texts, heading->command.start, size));
    return slot;
}

void samples_add(struct samples *samples, const struct perf_heading *heading, uint32_t path)
{
    struct sample sample = {find_slot(samples, heading), max_i64(heading->time, 0),
                            heading->period < 0 ? 1 : heading->period, path, find_event(samples, heading)};
    *(struct sample *)sorter_add(samples->sorter, sizeof sample) = sample;
    if ((size_t)sample.slot == samples->threads.count)
        *array_push(&samples->threads) = (struct sampled_thread){.span = {INT64_MAX, INT64_MIN}};
    struct sampled_thread *thread = &samples->threads.items[sample.slot];
    int64_t previous = thread->previous_time;
    if (previous && sample.time > previous && sample.weight && samples->paces.count < MOST_PACES)
        *array_push(&samples->paces) = (double)(sample.time - previous) / (double)sample.weight;
    thread->previous_time = sample.time;
    if (sample.time < thread->span.start)
        thread->first_weight = sample.weight;
    thread->span =
        (struct evt_span){min_i64(thread->span.start, sample.time), max_i64(thread->span.end, sample.time)};
    thread->total_weight += (double)sample.weight;
}

/* Locations */

struct naming {
    const struct samples *samples;
    struct map ranks; /* by process, for the files that state none */
    uint32_t first_free_rank;
};

static void describe(void *context, const struct location_key *key, struct location_description *description)
{
    struct naming *naming = context;
    const struct samples *samples = naming->samples;
    const char *command =
        labels_get(&samples->commands, interner_find(&samples->slots.keys, key, sizeof *key));
    int32_t pid = (int32_t)key->process;
    description->rank = samples->files.items[key->process >> 32].rank;
    if (description->rank == EVT_NONE)
        description->rank = naming->first_free_rank + map_number(&naming->ranks, (uint64_t)key->process);
    description->is_main = key->thread == pid;
    if (pid >= 0)
        snprintf(description->process, sizeof description->process, "process %" PRId32, pid);
    if (key->thread >= first_idle_task)
        snprintf(description->name, sizeof description->name, "idle task of CPU %" PRId64,
                 key->thread - first_idle_task);
    else if (key->thread >= 0)
        snprintf(description->name, sizeof description->name, "%.200s %" PRId64, command ? command : "thread",
                 key->thread);
    else
        snprintf(description->name, sizeof description->name, "%s", command ? command : "all threads");
}

static uint32_t *define_locations(const struct samples *samples)
{
    struct naming naming = {.samples = samples};
    for (size_t i = 0; i < samples->files.count; i++)
        if (samples->files.items[i].rank != EVT_NONE &&
            samples->files.items[i].rank >= naming.first_free_rank)
            naming.first_free_rank = samples->files.items[i].rank + 1;
    uint32_t *locations = location_slots_define(&samples->slots, describe, &naming, samples->import->trace);
    if (naming.ranks.count + (naming.first_free_rank > 0) > 1)
        evt_set_flags(samples->import->trace, EVT_UNRELATED_RANKS);
    map_free(&naming.ranks);
    return locations;
}

/* Writing */

/* The weight of one event on one path of the current location. */
struct total {
    uint32_t path, event;
    int64_t inclusive, exclusive;
};

struct writing {
    const struct samples *samples;
    double pace;         /* nanoseconds per count on a timeline; 0 for a profile */
    uint32_t time_event; /* the event that gives a profile its time, or EVT_NONE */
    struct evt_track track;
    int64_t origin; /* the time zero of the track's file */
    struct map total_numbers;
    ARRAY(struct total) totals;
};

static int compare_paces(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Cycles become time at the processor's clock rate, which the times of the samples show. A thread that sleeps
 * between two samples makes it seem slower, so the lower quartile of the paces is taken. */
static double choose_pace(struct samples *samples)
{
    const struct sampled_event *event = samples->events.items;
    if (samples->events.count != 1 || event->lacks_times)
        return 0;
    if (event->counts_nanoseconds)
        return 1;
    if (!event->counts_cycles || samples->paces.count < FEWEST_PACES)
        return 0;
    array_sort(&samples->paces, compare_paces);
    double pace = samples->paces.items[samples->paces.count / 4];
    if (pace < 1 / FASTEST_CLOCK_GHZ || pace > 1 / SLOWEST_CLOCK_GHZ)
        return 0;
    char *what = memory_printf("clock rates for turning cycles into time (%.2f GHz)", 1 / pace);
    import_note(samples->import, EVT_NONE, EVT_GUESSED, what, 1);
    free(what);
    return pace;
}

static struct total *total_of(struct writing *writing, uint32_t path, uint32_t event)
{
    uint32_t number = map_number(&writing->total_numbers, map_pair(path, event));
    struct total *total = array_at(&writing->totals, number);
    total->path = path;
    total->event = event;
    return total;
}

static void add_saturating(int64_t *sum, int64_t part)
{
    *sum = part > EVT_TIME_LIMIT - *sum ? EVT_TIME_LIMIT : *sum + part;
}

static int compare_totals(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return COMPARE(map_pair(a->path, a->event), map_pair(b->path, b->event));
}

static void write_rows(struct writing *writing)
{
    struct evt_trace *trace = writing->samples->import->trace;
    for (size_t i = 0, sampled = writing->totals.count; i < sampled; i++) {
        struct total leaf = writing->totals.items[i];
        for (uint32_t path = leaf.path; path < trace->paths.count; path = trace->paths.items[path].parent)
            add_saturating(&total_of(writing, path, leaf.event)->inclusive, leaf.exclusive);
    }
    array_sort(&writing->totals, compare_totals);
    for (size_t i = 0; i < writing->totals.count; i++) {
        const struct total *total = &writing->totals.items[i];
        if (!i || total[-1].path != total->path)
            evt_add(&writing->track, 0, EVT_ROW, total->path)->row =
                (struct evt_row){EVT_ROW_PATH,
                                 EVT_UNKNOWN,
                                 EVT_UNKNOWN,
                                 EVT_UNKNOWN,
                                 EVT_UNKNOWN,
                                 EVT_UNKNOWN,
                                 .first_visit = total->path};
        struct evt_counter counter = {
            .name = writing->samples->events.items[total->event].name, .mode = EVT_TOTAL, .at_calls = true};
        uint32_t metric =
            total->event == writing->time_event ? EVT_NONE : evt_define_counter(trace, &counter);
        evt_add(&writing->track, 0, EVT_ROW_VALUE, metric)->row_value = (struct evt_row_value){
            EVT_HAS_INCLUSIVE | EVT_HAS_EXCLUSIVE, EVT_INTEGER, total->inclusive, total->exclusive};
    }
    writing->totals.count = 0;
    map_free(&writing->total_numbers);
}

static int64_t period_of(const struct writing *writing, int64_t weight)
{
    return (int64_t)fmin(round((double)weight * writing->pace), LONGEST_PERIOD_NS);
}

static struct sample_file *file_of(const struct samples *samples, size_t slot)
{
    return &samples->files.items[location_slots_key(&samples->slots, slot)->process >> 32];
}

/* A sample stands for the period that ends with it, so a thread began one period before its first sample.
 * Samples arrive a little early or late, and so it may have begun earlier still: it cannot have run for
 * longer than it existed. */
static int64_t thread_begin(const struct writing *writing, size_t slot)
{
    const struct sampled_thread *thread = &writing->samples->threads.items[slot];
    return min_i64(thread->span.start - period_of(writing, thread->first_weight),
                   thread->span.end - (int64_t)fmin(thread->total_weight * writing->pace, LONGEST_THREAD_NS));
}

static void write_sample(struct writing *writing, const struct sample *sample)
{
    if (writing->pace == 0)
        add_saturating(&total_of(writing, sample->path, sample->event)->exclusive, sample->weight);
    else
        evt_add(&writing->track, sample->time - writing->origin, EVT_SAMPLE, sample->path)->sample.period =
            period_of(writing, sample->weight);
}

/* On a timeline, an instant marks where the thread begins, so that its span covers all of its sampled time.
 */
static void open_thread(struct writing *writing, size_t slot, uint32_t location)
{
    struct import *import = writing->samples->import;
    evt_track_open(&writing->track, import->writer, location);
    writing->origin = file_of(writing->samples, slot)->start;
    if (writing->pace != 0)
        evt_add_bare(&writing->track, thread_begin(writing, slot) - writing->origin, EVT_INSTANT,
                     import_region(import, &(struct evt_region){.name = "Thread begins"}));
}

/* Chooses cycles, or else the first event by name, so that two recordings get the same main event. */
static const char *main_event(const struct samples *samples)
{
    const char *first = samples->events.items[0].name;
    for (size_t i = 0; i < samples->events.count; i++) {
        const char *name = samples->events.items[i].name;
        if (is_event(name, "cycles"))
            return name;
        first = strcmp(name, first) < 0 ? name : first;
    }
    return first;
}

static bool write_samples(struct samples *samples, struct fault *fault)
{
    struct import *import = samples->import;
    if (!samples->events.count)
        return failf(fault, "%s: holds no samples%s", import->paths[0],
                     import->options.kinds ? " of the events that --kinds names" : "");
    struct writing writing = {.samples = samples, .pace = choose_pace(samples), .time_event = EVT_NONE};
    for (uint32_t event = (uint32_t)samples->events.count; event-- > 0;)
        writing.time_event = samples->events.items[event].counts_nanoseconds ? event : writing.time_event;
    evt_set_flags(import->trace, writing.pace == 0          ? EVT_PROFILE
                                 : samples->files.count > 1 ? EVT_UNALIGNED
                                                            : 0);
    if (writing.pace == 0 && writing.time_event == EVT_NONE)
        evt_add_metadata(import->trace, EVT_NONE, EVT_KEY_MAIN_METRIC, main_event(samples));
    for (size_t slot = 0; slot < samples->threads.count; slot++)
        file_of(samples, slot)->start = min_i64(file_of(samples, slot)->start, thread_begin(&writing, slot));
    uint32_t *locations = define_locations(samples);
    const void *item;
    enum step step = sorter_next(samples->sorter, &item, NULL, fault);
    while (step == STEP_ITEM) {
        int64_t slot = ((const struct sample *)item)->slot;
        open_thread(&writing, (size_t)slot, locations[slot]);
        for (; step == STEP_ITEM && ((const struct sample *)item)->slot == slot;
             step = sorter_next(samples->sorter, &item, NULL, fault))
            write_sample(&writing, item);
        write_rows(&writing);
        evt_track_close(&writing.track);
    }
    array_free(&writing.totals);
    free(locations);
    return step == STEP_END;
}

static void free_samples(struct samples *samples)
{
    array_free(&samples->files);
    location_slots_free(&samples->slots);
    labels_free(&samples->commands);
    array_free(&samples->threads);
    array_free(&samples->paces);
    interner_free(&samples->event_names);
    array_free(&samples->events);
    interner_free(&samples->frames);
    array_free(&samples->regions);
    array_free(&samples->frame_text);
    map_free(&samples->paths);
    array_free(&samples->stack);
    map_free(&samples->paths_by_stack);
    sorter_free(samples->sorter);
}

bool samples_read_run(struct import *import,
                      bool (*read)(struct samples *samples, struct input *input, struct fault *fault),
                      struct fault *fault)
{
    struct samples samples = {.import = import, .sorter = sorter_new(SAMPLE_KEY_WORDS, SORTER_USUAL_MEMORY)};
    bool done = true;
    for (size_t i = 0; done && i < import->path_count; i++) {
        const char *path = import->paths[i];
        uint32_t rank = rank_in_name(path_name(path));
        *array_push(&samples.files) = (struct sample_file){rank, INT64_MAX};
        struct input *input = import_open(import, path, fault);
        if (input)
            input_choose_line_end(input);
        samples.stack.count = 0; /* a file that was salvaged may have ended inside a stack */
        done = input && (rank == EVT_NONE || import_claim_rank(import, rank, 0, path, fault)) &&
               (read(&samples, input, fault) || import_salvage(import, fault));
        input_close(input);
    }
    done = done && write_samples(&samples, fault);
    free_samples(&samples);
    return done;
}
