#include "formats/tau/write.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/files/file.h"
#include "base/order.h"
#include "base/text/expression.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/tau/collect.h"
#include "formats/tau/names.h"
#include "formats/tau/profile_file.h"

enum {
    LONGEST_WORD = 37, /* pprof has no room for a longer name of a metric in the first line. */
    LINES_AHEAD = 12,
    MOST_FILLERS = 1 << 17, /* Absent ranks below this one get empty files. */
};

struct metric {
    char *name;
    char word[LONGEST_WORD + 1];
    uint32_t index; /* among the tree's metrics; EVT_NONE is the time */
    double scale;
};

/* What a timer's rows have in common. */
struct label {
    struct interned name;
    const char *group;
    bool is_path;
};

struct named_event {
    char *name;
    const struct tau_gathered_event *event;
};

/* One of TAU's threads. It has a file for each metric. */
struct place {
    uint32_t rank, thread;
    uint32_t location; /* EVT_NONE for the empty file of an absent rank */
    size_t metadata;   /* where that of its rank begins */
};

/* What the files of one place have in common. Each of our threads has one of these. */
struct contents {
    const struct place *place;
    const struct tau_kept_thread *thread;
    struct bytes kept;
    const struct tau_sums *rows; /* These three point into `kept`. */
    const struct metric_cost *metrics;
    const struct tau_gathered_event *events;
    struct order lines; /* the rows, with their timers' positions as keys */
    struct output head, tail;
};

struct writer {
    struct evt_trace *trace;
    struct tau_collection collection;
    struct staged folder;
    uint32_t *positions;  /* by timer: where its name comes among all */
    struct label *labels; /* by position */
    ARRAY(struct metric) metrics;
    ARRAY(struct evt_metadata) metadata; /* by rank; that of the whole run comes last */
    size_t run_metadata;                 /* where that begins */
    ARRAY(struct place) places;
    struct contents *contents;
};

/* Metrics */

static int compare_metrics(const void *first, const void *second)
{
    const struct metric *a = first, *b = second;
    if ((a->index == EVT_NONE) != (b->index == EVT_NONE))
        return a->index == EVT_NONE ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void choose_word(struct metric *metric, struct interner *taken)
{
    size_t size = min_size(strlen(metric->name), LONGEST_WORD);
    for (size_t i = 0; i < size; i++)
        metric->word[i] =
            (char)(isalnum((unsigned char)metric->name[i]) || strchr(".-", metric->name[i]) ? metric->name[i]
                                                                                            : '_');
    for (unsigned copy = 2;
         !*metric->word || interner_find(taken, metric->word, strlen(metric->word)) != MAP_ABSENT; copy++) {
        size_t at = min_size(size, LONGEST_WORD - sizeof "_4294967295");
        snprintf(metric->word + at, sizeof metric->word - at, "_%u", copy);
    }
    interner_add(taken, metric->word, strlen(metric->word));
}

/* TAU's tools take a metric with TIME in its name for microseconds. */
static double scale_of(const char *word, const char *unit)
{
    static const struct {
        const char *unit;
        double microseconds;
    } units[] = {{"ns", 1e-3}, {"nsec", 1e-3}, {"ms", 1e3},     {"msec", 1e3},
                 {"s", 1e6},   {"sec", 1e6},   {"seconds", 1e6}};
    for (size_t i = 0; i < COUNT_OF(units) && tau_metric_is_time(word); i++)
        if (text_equals(unit, units[i].unit))
            return units[i].microseconds;
    return 1;
}

static bool make_metric_folders(struct writer *writer, struct fault *fault)
{
    const struct call_tree *tree = &writer->collection.tree;
    const struct evt_counter *counters = writer->trace->counters.items;
    if (writer->collection.has_time || !tree->metrics.count)
        *array_push(&writer->metrics) = (struct metric){.name = memory_printf("TIME"), .index = EVT_NONE};
    for (uint32_t i = 0; i < tree->metrics.count; i++)
        *array_push(&writer->metrics) =
            (struct metric){.name = tau_counter_name(&counters[tree->metrics.items[i]]), .index = i};
    array_sort(&writer->metrics, compare_metrics);

    struct interner taken = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < writer->metrics.count; i++) {
        struct metric *metric = &writer->metrics.items[i];
        choose_word(metric, &taken);
        if (metric->index != EVT_NONE)
            metric->scale = scale_of(metric->word, counters[tree->metrics.items[metric->index]].unit);
        char *path = memory_printf("%s/" TAU_METRIC_FOLDER "%s", writer->folder.path, metric->word);
        ok = mkdir(path, 0777) == 0 || fail_errno(fault, path);
        free(path);
    }
    interner_free(&taken);
    return ok;
}

/* Metadata */

static int compare_metadata(const void *first, const void *second)
{
    const struct evt_metadata *a = first, *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return text_equals(a->key, b->key) ? strcmp(a->value, b->value) : strcmp(a->key, b->key);
}

static void sort_metadata(struct writer *writer)
{
    for (size_t i = 0; i < writer->trace->metadata.count; i++) {
        *array_push(&writer->metadata) = writer->trace->metadata.items[i];
        writer->run_metadata += writer->trace->metadata.items[i].rank != EVT_NONE;
    }
    array_sort(&writer->metadata, compare_metadata);
}

static void write_attribute(struct output *output, const char *key, const char *value)
{
    output_text(output, "<attribute><name>");
    text_write(output, key, TEXT_MARKUP);
    output_text(output, "</name><value>");
    text_write(output, value, TEXT_MARKUP);
    output_text(output, "</value></attribute>");
}

static bool is_written_anew(const char *key)
{
    return text_equals(key, "Metric Name") || text_equals(key, "Thread Name") ||
           text_equals(key, "Merged Ranks") || text_starts_with(key, "TAU_CALLPATH");
}

static void write_metadata(const struct writer *writer, struct output *head, size_t from, uint32_t rank,
                           bool has_host)
{
    for (size_t i = from; i < writer->metadata.count && writer->metadata.items[i].rank == rank; i++) {
        const struct evt_metadata *item = &writer->metadata.items[i];
        if (!is_written_anew(item->key) && !(has_host && text_equals(item->key, "Hostname")))
            write_attribute(head, item->key, item->value);
    }
}

static void describe_thread(const struct writer *writer, struct contents *contents)
{
    const struct evt_location *location = &writer->trace->locations.items[contents->place->location];
    struct output *head = &contents->head;
    write_metadata(writer, head, writer->run_metadata, EVT_NONE, *location->host);
    write_metadata(writer, head, contents->place->metadata, location->rank, *location->host);
    if (*location->host)
        write_attribute(head, "Hostname", location->host);
    char *name =
        memory_printf("%s%s", *location->name ? location->name : evt_location_kind_names[location->kind],
                      location->lane ? " (overlapping calls)" : "");
    write_attribute(head, "Thread Name", name);
    free(name);
    if (contents->thread->merged_ranks)
        write_attribute(head, "Merged Ranks", text_real((double)contents->thread->merged_ranks).text);

    if (writer->trace->flags & EVT_PARTIAL)
        write_attribute(head, TAU_KEY_PARTIAL, "true");
}

/* User events */

static int compare_events(const void *first, const void *second)
{
    const struct named_event *a = first, *b = second;
    return text_equals(a->name, b->name) ? COMPARE(a->event->key, b->event->key)
                                         : strverscmp(a->name, b->name);
}

static void write_real(struct output *output, double value)
{
    output_char(output, ' ');
    text_write_real(output, isfinite(value) ? value : 0);
}

static void write_event(struct output *output, const struct named_event *named)
{
    const struct tau_samples *samples = &named->event->samples;
    output_char(output, '"');
    tau_write_name(output, named->name, true);
    output_printf(output, "\" %" PRId64, samples->count);
    write_real(output, samples->max);
    write_real(output, samples->min);
    write_real(output, samples->sum / (double)samples->count);
    write_real(output, samples->sum_of_squares);
    output_char(output, '\n');
}

static void write_events(const struct writer *writer, struct contents *contents)
{
    ARRAY(struct named_event) events = {0};
    for (size_t i = 0; i < contents->thread->event_count; i++) {
        const struct tau_gathered_event *event = &contents->events[i];
        *array_push(&events) = (struct named_event){tau_user_event_name(writer->trace, event->key), event};
    }
    array_sort(&events, compare_events);
    size_t count = 0;
    for (size_t i = 0; i < events.count; i++) {
        if (count && text_equals(events.items[count - 1].name, events.items[i].name))
            free(events.items[i].name);
        else
            events.items[count++] = events.items[i];
    }
    if (count)
        output_printf(&contents->tail, "%zu userevents\n# eventname numevents max min mean sumsqr\n", count);
    for (size_t i = 0; i < count; i++) {
        write_event(&contents->tail, &events.items[i]);
        free(events.items[i].name);
    }
    array_free(&events);
}

/* Files */

static char *put_integer(char *at, int64_t value)
{
    *at++ = ' ';
    return text_put_integer(at, value);
}

static char *put_microseconds(char *at, int64_t nanoseconds)
{
    *at++ = ' ';
    if (nanoseconds < 0)
        *at++ = '-';
    char *point = text_put_integer(at, imaxabs(nanoseconds / 1000));
    at = text_put_integer(point, 1000 + imaxabs(nanoseconds % 1000));
    *point = '.';
    return at;
}

static void write_amount(struct output *output, amount sum, double scale)
{
    struct evt_value value = amount_as_value(sum);
    if (value.type == EVT_INTEGER && scale == 1)
        output_end_at(output, put_integer(output_room(output, NUMBER_TEXT_SIZE), value.bits));
    else
        write_real(output, evt_number(value) * scale);
}

static void write_row(const struct writer *writer, struct output *output, const struct contents *contents,
                      struct ordered line, const struct metric *metric)
{
    const struct tau_sums *row = &contents->rows[line.index];
    const struct label *label = &writer->labels[line.key];
    char *at = output_room(output, label->name.size + 4 * (size_t)NUMBER_TEXT_SIZE);
    *at++ = '"';
    at = mempcpy(at, label->name.bytes, label->name.size);
    *at++ = '"';
    at = put_integer(at, row->is_counted ? row->calls : 1); /* pprof would hide a row with 0 calls. */
    at = put_integer(at, row->child_calls);
    if (metric->index == EVT_NONE) {
        output_end_at(output, put_microseconds(put_microseconds(at, row->exclusive), row->inclusive));
    } else {
        size_t width = contents->thread->metric_count;
        struct metric_cost cost = metric->index < width
                                      ? contents->metrics[line.index * width + metric->index]
                                      : (struct metric_cost){0};
        output_end_at(output, at);
        write_amount(output, cost.exclusive, metric->scale);
        write_amount(output, cost.inclusive, metric->scale);
    }
    output_text(output, label->is_path ? " 0 GROUP=\"TAU_CALLPATH|" : " 0 GROUP=\"");
    output_text(output, label->group);
    output_text(output, row->is_counted ? "\" \n" : TAU_UNCOUNTED_GROUP "\" \n");
}

/* Rows and names lie in the order in which they were met, and not in that of the file. With many of them,
 * waiting for each to arrive in the cache would take longer than printing it. */
static ALWAYS_INLINE void expect_row(const struct writer *writer, const struct contents *contents,
                                     struct ordered line)
{
    __builtin_prefetch(&contents->rows[line.index]);
    __builtin_prefetch(writer->labels[line.key].name.bytes);
}

static bool write_file(const struct writer *writer, const struct contents *contents,
                       const struct metric *metric, struct fault *fault)
{
    char *path =
        memory_printf("%s/" TAU_METRIC_FOLDER "%s/profile.%" PRIu32 ".0.%" PRIu32, writer->folder.path,
                      metric->word, contents->place->rank, contents->place->thread);
    struct output output = {0};
    bool is_open = output_create(&output, path, fault);
    free(path);
    if (!is_open)
        return false;
    output_printf(&output, "%zu templated_functions_MULTI_%s\n", contents->lines.count, metric->word);
    output_text(&output, "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>");
    write_attribute(&output, "Metric Name", metric->name);
    output_write(&output, contents->head.buffer.items, contents->head.buffer.count);
    output_text(&output, "</metadata>\n");
    for (size_t i = 0; i < contents->lines.count; i++) {
        if (i + LINES_AHEAD < contents->lines.count)
            expect_row(writer, contents, contents->lines.items[i + LINES_AHEAD]);
        write_row(writer, &output, contents, contents->lines.items[i], metric);
    }
    output_text(&output, "0 aggregates\n");
    output_write(&output, contents->tail.buffer.items, contents->tail.buffer.count);
    output_flush(&output);
    file_start_sync(output.descriptor);
    return output_commit(&output, fault);
}

static bool load_contents(const struct writer *writer, struct contents *contents, struct fault *fault)
{
    const struct tau_kept_thread *thread = contents->thread =
        &writer->collection.threads.items[contents->place->location];
    contents->rows = (const void *)array_reserve(&contents->kept, thread->extent.size);
    contents->metrics = (const void *)(contents->rows + thread->row_count);
    contents->events = (const void *)(contents->metrics + thread->row_count * thread->metric_count);
    if (thread->hoard && !hoard_read(thread->hoard, thread->extent, contents->kept.items, fault))
        return false;
    for (uint32_t i = 0; i < thread->row_count; i++)
        order_add(&contents->lines, writer->positions[contents->rows[i].timer], i);
    order_sort(&contents->lines);
    describe_thread(writer, contents);
    write_events(writer, contents);
    return true;
}

static bool write_place(void *context, size_t place, unsigned worker, struct fault *fault)
{
    const struct writer *writer = context;
    struct contents *contents = &writer->contents[worker];
    contents->place = &writer->places.items[place];
    contents->head.buffer.count = contents->tail.buffer.count = contents->lines.count = 0;
    bool done = true;
    if (contents->place->location == EVT_NONE)
        write_attribute(&contents->head, TAU_KEY_FILLER, "true");
    else
        done = load_contents(writer, contents, fault);
    for (size_t i = 0; done && i < writer->metrics.count; i++)
        done = write_file(writer, contents, &writer->metrics.items[i], fault);
    return done;
}

/* pprof stops at the first rank that has no file. */
static void add_fillers(struct writer *writer, uint32_t first_rank, uint32_t end_rank)
{
    if (end_rank >= MOST_FILLERS)
        evt_note(writer->trace, EVT_DROPPED, "empty files of absent ranks, which pprof needs",
                 end_rank - first_rank);
    for (uint32_t rank = first_rank; rank < end_rank && end_rank < MOST_FILLERS; rank++)
        *array_push(&writer->places) = (struct place){.rank = rank, .location = EVT_NONE};
}

/* A thread without records gets files too, but a GPU stream or a lane without records does not. */
static void list_places(struct writer *writer)
{
    uint32_t *sorted = evt_sorted_locations(writer->trace), next_rank = 0;
    struct place place = {0};
    for (size_t i = 0; i < writer->trace->locations.count; i++) {
        const struct evt_location *location = &writer->trace->locations.items[sorted[i]];
        if (!writer->collection.threads.items[sorted[i]].hoard &&
            (location->kind != EVT_THREAD || location->lane))
            continue;
        bool begins_rank = location->rank >= next_rank;
        if (begins_rank)
            add_fillers(writer, next_rank, location->rank);
        place = (struct place){location->rank, begins_rank ? 0 : place.thread + 1, sorted[i], place.metadata};
        while (place.metadata < writer->run_metadata &&
               writer->metadata.items[place.metadata].rank < place.rank)
            place.metadata++;
        *array_push(&writer->places) = place;
        next_rank = place.rank + 1;
    }
    if (!writer->places.count)
        add_fillers(writer, 0, 1);
    free(sorted);
}

static void label_timers(struct writer *writer)
{
    const struct tau_timer_table *table = &writer->collection.table;
    const char **groups = tau_groups(writer->trace);
    writer->positions = interner_positions(&table->names);
    writer->labels = memory_zeroed(table->timers.count, sizeof *writer->labels);
    for (size_t i = 0; i < table->timers.count; i++) {
        struct tau_timer timer = table->timers.items[i];
        const char *group = timer.row == EVT_NONE ? tau_class_groups[EVT_CLASS_USER] : groups[timer.row];
        writer->labels[writer->positions[i]] =
            (struct label){table->names.keys.items[i], group, timer.is_path};
    }
    free(groups);
}

static bool write_places(struct writer *writer, unsigned jobs, struct fault *fault)
{
    label_timers(writer);
    sort_metadata(writer);
    list_places(writer);
    struct contents *all = writer->contents = memory_zeroed(jobs, sizeof *all);
    for (struct contents *contents = all; contents < all + jobs; contents++) {
        output_to_memory(&contents->head);
        output_to_memory(&contents->tail);
    }
    bool done = parallel_run(writer->places.count, jobs, write_place, writer, fault);
    for (struct contents *contents = all; contents < all + jobs; contents++) {
        array_free(&contents->kept);
        array_free(&contents->lines);
        output_discard(&contents->head);
        output_discard(&contents->tail);
    }
    free(all);
    return done;
}

static bool is_part_of_profile(const char *entry)
{
    static const char pattern[] = "?(" TAU_METRIC_FOLDER "*([!/])/)?(profile.+([0-9]).+([0-9]).+([0-9]))";
    return shell_pattern_matches(pattern, entry);
}

bool tau_write(struct feed *feed, const struct tau_write_options *options, struct fault *fault)
{
    struct writer writer = {.trace = feed_trace(feed)};
    if (!staged_folder(&writer.folder, options->folder, options->force, is_part_of_profile, fault))
        return false;
    bool ok = tau_collect(&writer.collection, feed, options->depth, fault) &&
              make_metric_folders(&writer, fault) && write_places(&writer, feed_jobs(feed), fault) &&
              staged_commit(&writer.folder, fault);
    staged_give_up(&writer.folder, fault);
    tau_collection_free(&writer.collection);
    free(writer.labels);
    free(writer.positions);
    for (size_t i = 0; i < writer.metrics.count; i++)
        free(writer.metrics.items[i].name);
    array_free(&writer.metrics);
    array_free(&writer.metadata);
    array_free(&writer.places);
    return ok;
}
