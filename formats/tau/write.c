#include "formats/tau/write.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/order.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/tau/collect.h"
#include "formats/tau/names.h"
#include "formats/tau/profile_file.h"

enum {
    LONGEST_WORD = 37, /* of a metric, in the first line: pprof has room for no more */
    MOST_FILLERS = 1 << 17,
    LINES_AHEAD = 8,
    MOST_BATCHED_BYTES = 16 << 20,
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

/* What the files of one thread have in common, whatever the metric. */
struct thread_files {
    int64_t rank;
    uint32_t thread;
    struct bytes item; /* a copy of its struct tau_thread_item */
    struct order rows; /* with their timers' positions as keys */
    struct output head, tail;
};

struct writer {
    struct evt_trace *trace;
    struct tau_collection collection;
    struct staged folder;
    uint32_t *positions;  /* by timer: where its name comes among all */
    struct label *labels; /* by position */
    ARRAY(struct metric) metrics;
    ARRAY(struct evt_metadata) metadata; /* by rank, the whole run's last */
    size_t next_metadata, run_metadata;
    int64_t rank; /* of the thread batched last */
    uint32_t thread;

    struct thread_files *batch; /* threads whose files are written side by side */
    unsigned jobs, batched;
    size_t batched_bytes;
};

static struct thread_files *next_files(const struct writer *writer)
{
    return &writer->batch[writer->batched];
}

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
        ok = mkdir(path, 0777) == 0 || fail_errno(fault, writer->folder.target);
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

static void write_metadata(struct writer *writer, size_t from, uint32_t rank, bool has_host)
{
    for (size_t i = from; i < writer->metadata.count && writer->metadata.items[i].rank == rank; i++) {
        const struct evt_metadata *item = &writer->metadata.items[i];
        if (!is_written_anew(item->key) && !(has_host && text_equals(item->key, "Hostname")))
            write_attribute(&next_files(writer)->head, item->key, item->value);
    }
}

static void describe_thread(struct writer *writer, const struct tau_thread_item *item)
{
    const struct evt_location *location = &writer->trace->locations.items[item->location];
    struct output *head = &next_files(writer)->head;
    while (writer->next_metadata < writer->run_metadata &&
           writer->metadata.items[writer->next_metadata].rank < item->rank)
        writer->next_metadata++;
    write_metadata(writer, writer->run_metadata, EVT_NONE, *location->host);
    write_metadata(writer, writer->next_metadata, location->rank, *location->host);
    if (*location->host)
        write_attribute(head, "Hostname", location->host);
    char *name =
        memory_printf("%s%s", *location->name ? location->name : evt_location_kind_names[location->kind],
                      location->lane ? " (overlapping calls)" : "");
    write_attribute(head, "Thread Name", name);
    free(name);
    if (item->merged_ranks)
        write_attribute(head, "Merged Ranks", text_real((double)item->merged_ranks).text);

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

static void write_events(struct writer *writer, const struct tau_thread_item *item)
{
    ARRAY(struct named_event) events = {0};
    for (size_t i = 0; i < item->event_count; i++) {
        const struct tau_gathered_event *event = &tau_item_events(item)[i];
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
        output_printf(&next_files(writer)->tail,
                      "%zu userevents\n# eventname numevents max min mean sumsqr\n", count);
    for (size_t i = 0; i < count; i++) {
        write_event(&next_files(writer)->tail, &events.items[i]);
        free(events.items[i].name);
    }
    array_free(&events);
}

/* Files */

static void write_integer(struct output *output, int64_t value)
{
    output_char(output, ' ');
    text_write_integer(output, value);
}

static void write_microseconds(struct output *output, int64_t nanoseconds)
{
    int fraction = abs((int)(nanoseconds % 1000));
    const char decimals[] = {'.', (char)('0' + fraction / 100), (char)('0' + fraction / 10 % 10),
                             (char)('0' + fraction % 10)};
    output_text(output, nanoseconds < 0 ? " -" : " ");
    text_write_integer(output, imaxabs(nanoseconds / 1000));
    output_write(output, decimals, sizeof decimals);
}

static void write_amount(struct output *output, struct evt_value value, double scale)
{
    if (value.type == EVT_INTEGER && scale == 1)
        write_integer(output, value.bits);
    else
        write_real(output, evt_number(value) * scale);
}

static const struct tau_thread_item *item_of(const struct thread_files *files)
{
    return (const struct tau_thread_item *)(const void *)files->item.items;
}

static void write_row(const struct writer *writer, struct output *output, const struct thread_files *files,
                      size_t line, const struct metric *metric)
{
    const struct tau_thread_item *item = item_of(files);
    const struct ordered *ordered = &files->rows.items[line];
    if (line + LINES_AHEAD < item->row_count) {
        __builtin_prefetch(&tau_item_rows(item)[ordered[LINES_AHEAD].index]);
        __builtin_prefetch(writer->labels[ordered[LINES_AHEAD].key].name.bytes);
    }
    size_t index = ordered->index;
    const struct tau_sums *row = &tau_item_rows(item)[index];
    const struct label *label = &writer->labels[ordered->key];
    bool is_counted = row->calls != EVT_UNKNOWN; /* pprof would hide a row with 0 */
    output_char(output, '"');
    output_write(output, label->name.bytes, label->name.size);
    output_char(output, '"');
    write_integer(output, is_counted ? row->calls : 1);
    write_integer(output, row->child_calls);
    if (metric->index == EVT_NONE) {
        write_microseconds(output, row->exclusive);
        write_microseconds(output, row->inclusive);
    } else {
        struct tau_metric_sums sums = {0};
        if (metric->index < item->metric_count)
            sums = tau_item_metrics(item)[index * item->metric_count + metric->index];
        write_amount(output, sums.exclusive, metric->scale);
        write_amount(output, sums.inclusive, metric->scale);
    }
    output_text(output, label->is_path ? " 0 GROUP=\"TAU_CALLPATH|" : " 0 GROUP=\"");
    output_text(output, label->group);
    output_text(output, is_counted ? "\" \n" : TAU_UNCOUNTED_GROUP "\" \n");
}

static bool write_file(const struct writer *writer, const struct thread_files *files,
                       const struct metric *metric, struct fault *fault)
{
    char *path = memory_printf("%s/" TAU_METRIC_FOLDER "%s/profile.%" PRId64 ".0.%u", writer->folder.path,
                               metric->word, files->rank, files->thread);
    const struct tau_thread_item *item = item_of(files);
    struct output output = {0};
    bool is_open = output_create(&output, path, fault);
    free(path);
    if (!is_open)
        return false;
    output_printf(&output, "%zu templated_functions_MULTI_%s\n", item->row_count, metric->word);
    output_text(&output, "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>");
    write_attribute(&output, "Metric Name", metric->name);
    output_write(&output, files->head.buffer.items, files->head.buffer.count);
    output_text(&output, "</metadata>\n");
    for (size_t i = 0; i < item->row_count; i++)
        write_row(writer, &output, files, i, metric);
    output_text(&output, "0 aggregates\n");
    output_write(&output, files->tail.buffer.items, files->tail.buffer.count);
    return output_commit(&output, fault);
}

static bool write_files(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    const struct writer *writer = context;
    struct thread_files *files = &writer->batch[task];
    for (uint32_t i = 0; i < item_of(files)->row_count; i++)
        order_add(&files->rows, writer->positions[tau_item_rows(item_of(files))[i].timer], i);
    order_sort(&files->rows);
    bool done = true;
    for (size_t i = 0; done && i < writer->metrics.count; i++)
        done = write_file(writer, files, &writer->metrics.items[i], fault);
    files->head.buffer.count = files->tail.buffer.count = 0;
    array_free(&files->rows);
    array_free(&files->item);
    return done;
}

static bool write_batch(struct writer *writer, struct fault *fault)
{
    unsigned count = writer->batched;
    writer->batched_bytes = writer->batched = 0;
    return parallel_run(count, writer->jobs, write_files, writer, fault);
}

/* The thread's head and tail have been written to next_files. */
static bool add_to_batch(struct writer *writer, const struct tau_thread_item *item, size_t size,
                         struct fault *fault)
{
    struct thread_files *files = &writer->batch[writer->batched++];
    files->rank = writer->rank;
    files->thread = writer->thread;
    bytes_add(&files->item, item, size);
    writer->batched_bytes += size;
    return (writer->batched < writer->jobs && writer->batched_bytes < MOST_BATCHED_BYTES) ||
           write_batch(writer, fault);
}

/* pprof stops at the first rank that has no file. */
static bool fill_ranks_below(struct writer *writer, int64_t rank, struct fault *fault)
{
    writer->thread = 0;
    if (rank >= MOST_FILLERS)
        evt_note(writer->trace, EVT_DROPPED, "empty files of absent ranks, which pprof needs",
                 (uint64_t)(rank - writer->rank - 1));
    for (writer->rank++; writer->rank < rank && rank < MOST_FILLERS; writer->rank++) {
        write_attribute(&next_files(writer)->head, TAU_KEY_FILLER, "true");
        if (!add_to_batch(writer, &(struct tau_thread_item){0}, sizeof(struct tau_thread_item), fault))
            return false;
    }
    writer->rank = rank;
    return true;
}

static bool write_thread(struct writer *writer, const struct tau_thread_item *item, size_t size,
                         struct fault *fault)
{
    writer->thread++;
    if (item->rank != writer->rank && !fill_ranks_below(writer, item->rank, fault))
        return false;
    describe_thread(writer, item);
    write_events(writer, item);
    return add_to_batch(writer, item, size, fault);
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

static bool write_threads(struct writer *writer, struct fault *fault)
{
    label_timers(writer);
    sort_metadata(writer);
    const void *item;
    size_t size;
    enum step step;
    while ((step = sorter_next(writer->collection.threads, &item, &size, fault)) == STEP_ITEM)
        if (!write_thread(writer, item, size, fault))
            return false;
    return step == STEP_END && (writer->rank >= 0 || fill_ranks_below(writer, 1, fault)) &&
           write_batch(writer, fault);
}

static bool is_part_of_profile(const char *entry)
{
    static const char pattern[] = "?(" TAU_METRIC_FOLDER "*([!/])/)?(profile.+([0-9]).+([0-9]).+([0-9]))";
    return fnmatch(pattern, entry, FNM_EXTMATCH) == 0;
}

bool tau_write(struct feed *feed, const struct tau_write_options *options, struct fault *fault)
{
    struct writer writer = {.trace = feed_trace(feed), .rank = -1, .jobs = feed_jobs(feed)};
    if (!staged_folder(&writer.folder, options->folder, options->force, is_part_of_profile, fault))
        return false;
    writer.batch = memory_zeroed(writer.jobs, sizeof *writer.batch);
    for (unsigned i = 0; i < writer.jobs; i++) {
        output_to_memory(&writer.batch[i].head);
        output_to_memory(&writer.batch[i].tail);
    }
    bool ok = tau_collect(&writer.collection, feed, options->depth, fault) &&
              make_metric_folders(&writer, fault) && write_threads(&writer, fault) &&
              staged_commit(&writer.folder, fault);
    staged_discard(&writer.folder);
    tau_collection_free(&writer.collection);
    free(writer.labels);
    free(writer.positions);
    for (size_t i = 0; i < writer.metrics.count; i++)
        free(writer.metrics.items[i].name);
    array_free(&writer.metrics);
    array_free(&writer.metadata);
    for (struct thread_files *files = writer.batch; files < writer.batch + writer.jobs; files++) {
        output_discard(&files->head);
        output_discard(&files->tail);
        array_free(&files->item);
    }
    free(writer.batch);
    return ok;
}
