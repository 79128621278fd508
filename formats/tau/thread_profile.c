#include "formats/tau/thread_profile.h"

#include <math.h>

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/tau/names.h"

struct value {
    bool is_present;
    double exclusive, inclusive;
    int64_t exclusive_ns, inclusive_ns;
};

/* An entry is a timer, or a path of timers. The prefixes of a path are entries too, whether or not the files
 * list them. */
struct entry {
    uint32_t parent; /* an earlier entry; EVT_NONE for a timer alone */
    uint32_t timer;  /* the entry of its last name alone */
    uint32_t path;
    bool is_listed, has_children, is_uncounted;
    size_t counted_in; /* the file that gives its calls */
    int64_t calls, child_calls;
    int64_t calls_in_paths; /* of a timer alone: those that its call paths account for */
};

struct thread {
    struct import *import;
    struct tau_timers *timers;
    size_t metric_count;
    ARRAY(uint32_t) counters; /* by metric; EVT_NONE for the time */
    struct map numbers;       /* of entries, by parent and region */
    ARRAY(struct entry) entries;
    ARRAY(struct value) values; /* entry by entry, one per metric */
    struct evt_track track;
};

void tau_timers_free(struct tau_timers *timers)
{
    interner_free(&timers->names);
    array_free(&timers->regions);
}

static uint32_t region_of(struct thread *thread, const char *name, const char *group)
{
    struct tau_timers *timers = thread->timers;
    uint32_t number = interner_add(&timers->names, name, strlen(name));
    if (number == timers->regions.count)
        *array_push(&timers->regions) = tau_define_region(thread->import, name, group);
    return timers->regions.items[number];
}

static struct value *values_of(const struct thread *thread, size_t entry)
{
    return &thread->values.items[entry * thread->metric_count];
}

static uint32_t entry_of(struct thread *thread, uint32_t parent, uint32_t region)
{
    uint32_t number = map_number(&thread->numbers, map_pair(parent, region));
    if (number == thread->entries.count) {
        uint32_t above = parent == EVT_NONE ? EVT_NONE : thread->entries.items[parent].path;
        *array_push(&thread->entries) = (struct entry){
            .parent = parent, .timer = number, .path = evt_define_path(thread->import->trace, above, region)};
        array_extend(&thread->values, thread->entries.count * thread->metric_count);
    }
    return number;
}

static uint32_t entry_of_row(struct thread *thread, struct tau_row *row)
{
    uint32_t entry = EVT_NONE;
    for (char *name = row->name, *next; name; name = next) {
        next = strstr(name, TAU_PATH_SEPARATOR);
        if (next) {
            *next = '\0';
            next += strlen(TAU_PATH_SEPARATOR);
        }
        uint32_t region = region_of(thread, tau_trim(name), entry == EVT_NONE && !next ? row->group : "");
        uint32_t timer = entry_of(thread, EVT_NONE, region);
        if (entry != EVT_NONE)
            thread->entries.items[entry].has_children = true;
        entry = entry_of(thread, entry, region);
        thread->entries.items[entry].timer = timer;
    }
    return entry;
}

static void add_row(struct thread *thread, struct tau_row *row, size_t metric)
{
    uint32_t number = entry_of_row(thread, row);
    struct entry *entry = &thread->entries.items[number];
    if (!entry->is_listed)
        entry->counted_in = metric;
    entry->is_listed = true;
    entry->is_uncounted |= row->is_uncounted;
    if (entry->counted_in == metric) {
        entry->calls += row->calls;
        entry->child_calls += row->child_calls;
        if (entry->parent != EVT_NONE)
            thread->entries.items[entry->timer].calls_in_paths += row->calls;
    }
    struct value *value = &values_of(thread, number)[metric];
    value->is_present = true;
    value->exclusive += row->exclusive;
    value->inclusive += row->inclusive;
    value->exclusive_ns += row->exclusive_ns;
    value->inclusive_ns += row->inclusive_ns;
}

/* Timers go first, because only their own rows give their groups. */
static void add_rows(struct thread *thread, struct tau_profile_file *file, size_t metric)
{
    for (int paths = 0; paths <= 1; paths++) {
        for (size_t i = 0; i < file->rows.count; i++) {
            struct tau_row *row = &file->rows.items[i];
            bool never_ran = !row->calls && row->inclusive == 0 && row->exclusive == 0;
            if (!never_ran && (strstr(row->name, TAU_PATH_SEPARATOR) != NULL) == paths)
                add_row(thread, row, metric);
        }
    }
}

/* Returns how good a metric is as the time of a profile; 0 if it is no time at all. */
static int merit_as_time(const char *metric)
{
    static const char *const wall_clocks[] = {"TIME",         "GET_TIME_OF_DAY", "P_WALL_CLOCK_TIME",
                                              "LINUX_TIMERS", "CLOCK_GET_TIME",  "TAUGPU_TIME"};
    for (size_t i = 0; i < COUNT_OF(wall_clocks); i++)
        if (strcasecmp(metric, wall_clocks[i]) == 0)
            return (int)(COUNT_OF(wall_clocks) - i) + 1;
    return tau_metric_is_time(metric);
}

static void define_metrics(struct thread *thread, const struct tau_profile_file *files)
{
    size_t time = 0;
    for (size_t i = 1; i < thread->metric_count; i++)
        if (merit_as_time(files[i].metric) > merit_as_time(files[time].metric))
            time = i;
    for (size_t i = 0; i < thread->metric_count; i++) {
        bool is_time = tau_metric_is_time(files[i].metric);
        const char *name = tau_profile_file_value(&files[i], "Metric Name");
        struct evt_counter counter = {.name = name ? name : files[i].metric,
                                      .unit = is_time ? "us" : NULL,
                                      .mode = EVT_TOTAL,
                                      .at_calls = true};
        *array_push(&thread->counters) =
            i == time && is_time ? EVT_NONE : evt_define_counter(thread->import->trace, &counter);
    }
}

static bool is_root(const struct entry *entry)
{
    return entry->parent == EVT_NONE && entry->calls > entry->calls_in_paths;
}

static bool has_paths(const struct thread *thread)
{
    for (size_t i = 0; i < thread->entries.count; i++)
        if (thread->entries.items[i].has_children)
            return true;
    return false;
}

/* TAU keeps only the last few names of a path, and a file need not say how many. Paths are whole if they form
 * a tree: each hangs on a listed one, up to a timer that is also called from outside all others. */
static bool paths_are_whole(const struct thread *thread)
{
    bool has_callers = false;
    for (size_t i = 0; i < thread->entries.count; i++) {
        const struct entry *entry = &thread->entries.items[i];
        bool only_called = entry->parent == EVT_NONE && entry->calls_in_paths && !is_root(entry);
        if (entry->has_children && (!entry->is_listed || only_called))
            return false;
        has_callers |= entry->child_calls > 0 || entry->is_uncounted;
    }
    return has_paths(thread) || !has_callers;
}

static bool is_exact_integer(double value)
{
    return fabs(value) < 0x1p62 && value == trunc(value);
}

static struct evt_row_value row_value(const struct value *value, bool is_time)
{
    struct evt_row_value fields = {.present = EVT_HAS_INCLUSIVE | EVT_HAS_EXCLUSIVE, .type = EVT_INTEGER};
    if (is_time) {
        fields.inclusive = value->inclusive_ns;
        fields.exclusive = value->exclusive_ns;
    } else if (is_exact_integer(value->inclusive) && is_exact_integer(value->exclusive)) {
        fields.inclusive = (int64_t)value->inclusive;
        fields.exclusive = (int64_t)value->exclusive;
    } else {
        fields.type = EVT_REAL;
        fields.inclusive = bits_of_real(value->inclusive);
        fields.exclusive = bits_of_real(value->exclusive);
    }
    return fields;
}

static void write_row(struct thread *thread, size_t number, enum evt_row_form form)
{
    const struct entry *entry = &thread->entries.items[number];
    evt_add(&thread->track, 0, EVT_ROW, entry->path)->row = (struct evt_row){
        .form = form,
        .calls = entry->is_uncounted ? EVT_UNKNOWN : entry->calls,
        .child_calls = entry->is_uncounted ? EVT_UNKNOWN : entry->child_calls,
        .repaired_calls = EVT_UNKNOWN,
        .min_visit = EVT_UNKNOWN,
        .max_visit = EVT_UNKNOWN,
        .first_visit = (int64_t)number,
    };
    for (size_t metric = 0; metric < thread->metric_count; metric++) {
        const struct value *value = &values_of(thread, number)[metric];
        uint32_t counter = thread->counters.items[metric];
        if (value->is_present)
            evt_add(&thread->track, 0, EVT_ROW_VALUE, counter)->row_value =
                row_value(value, counter == EVT_NONE);
    }
}

static bool is_recursive(const struct thread *thread, const struct entry *entry)
{
    for (uint32_t above = entry->parent; above != EVT_NONE; above = thread->entries.items[above].parent)
        if (thread->entries.items[above].timer == entry->timer)
            return true;
    return false;
}

/* The files have no row for a root as a path. Its values are those of its flat row, less those of the longer
 * paths that end in the same timer. */
static void leave_roots_their_share(struct thread *thread)
{
    for (size_t i = 0; i < thread->entries.count; i++) {
        const struct entry *entry = &thread->entries.items[i];
        struct entry *timer = &thread->entries.items[entry->timer];
        if (entry->parent == EVT_NONE || !is_root(timer))
            continue;
        timer->child_calls = max_i64(timer->child_calls - entry->child_calls, 0);
        for (size_t metric = 0; metric < thread->metric_count; metric++) {
            struct value *flat = &values_of(thread, entry->timer)[metric],
                         *part = &values_of(thread, i)[metric];
            flat->exclusive -= part->exclusive;
            flat->exclusive_ns -= part->exclusive_ns;
            if (!is_recursive(thread, entry)) {
                flat->inclusive -= part->inclusive;
                flat->inclusive_ns -= part->inclusive_ns;
            }
        }
    }
}

/* Among the ends of paths, a root that nothing calls is a path of one name, with the values of its flat row.
 */
static void write_rows(struct thread *thread)
{
    struct entry *entries = thread->entries.items;
    bool are_whole = paths_are_whole(thread), are_ends = !are_whole && has_paths(thread);
    for (size_t i = 0; i < thread->entries.count; i++)
        if (entries[i].is_listed && entries[i].parent == EVT_NONE)
            write_row(thread, i, EVT_ROW_FLAT);
    if (are_whole)
        leave_roots_their_share(thread);
    for (size_t i = 0; i < thread->entries.count; i++) {
        if (are_whole && is_root(&entries[i])) {
            entries[i].calls -= entries[i].calls_in_paths;
            write_row(thread, i, EVT_ROW_PATH);
        } else if (entries[i].is_listed && entries[i].parent != EVT_NONE) {
            write_row(thread, i, are_whole ? EVT_ROW_PATH : EVT_ROW_TAIL);
        } else if (are_ends && is_root(&entries[i]) && !entries[i].calls_in_paths) {
            write_row(thread, i, EVT_ROW_TAIL);
        }
    }
}

static void write_user_event(struct thread *thread, const struct tau_user_event *event)
{
    struct evt_trace *trace = thread->import->trace;
    uint32_t counter = tau_define_user_event(trace, event->name, EVT_GAUGE);
    evt_add(&thread->track, 0, EVT_STATISTIC, counter)->statistic = event->values;

    bool is_sized = text_starts_with(event->name, TAU_SENT_TO_NODE);
    if (!is_sized && !text_starts_with(event->name, TAU_UNSIZED_TO_NODE))
        return;
    const char *digits = event->name + strlen(is_sized ? TAU_SENT_TO_NODE : TAU_UNSIZED_TO_NODE);
    double bytes = round(real_of_bits(event->values.mean) * (double)event->values.count);
    uint64_t peer;
    if (!decimal_is_whole(digits, &peer) || !is_exact_integer(bytes))
        return;
    import_expect_ranks(thread->import, (int64_t)min_size(peer, EVT_MAX_RANKS) + 1);
    evt_add(&thread->track, 0, EVT_TRAFFIC, tau_define_communicator(trace))->traffic =
        (struct evt_traffic){.peer = (int64_t)peer,
                             .count = event->values.count,
                             .bytes = is_sized ? (int64_t)bytes : EVT_UNKNOWN};
}

void tau_write_thread(struct import *import, struct tau_timers *timers, struct tau_profile_file *files,
                      size_t file_count, uint32_t location)
{
    struct thread thread = {.import = import, .timers = timers, .metric_count = file_count};
    define_metrics(&thread, files);
    for (size_t i = 0; i < file_count; i++)
        add_rows(&thread, &files[i], i);

    evt_track_open(&thread.track, import->writer, location);
    write_rows(&thread);
    for (size_t i = 0; i < files->events.count; i++) /* every metric's file repeats them */
        if (files->events.items[i].values.count > 0)
            write_user_event(&thread, &files->events.items[i]);
    evt_track_close(&thread.track);

    array_free(&thread.counters);
    map_free(&thread.numbers);
    array_free(&thread.entries);
    array_free(&thread.values);
}
