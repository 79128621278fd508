#include "formats/paraver/write/write.h"

#include <unistd.h>

#include "engine/chapters.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/labels.h"
#include "formats/paraver/write/numbers.h"

/* Some of Paraver's tools read lines into buffers of a fixed size. */
enum { MOST_EVENTS_IN_LINE = 16, LONGEST_RECORD = 400 };

/* A chapter then has about one and a half megabytes. */
enum { CHAPTER_ENTRIES = 48 << 10 };

struct prv_file {
    const struct time_order *entries;
    struct numbers numbers;
    int64_t zero;                /* It is subtracted from all times, as they must not be negative. */
    struct time_cursor *cursors; /* by thread */
};

/* Prints one chapter. */
struct printer {
    const struct numbers *numbers;
    int64_t zero;
    struct timed_item line; /* the first entry of the line that is open */
    unsigned events_in_line;
};

static inline char *put_text(char *at, const struct short_text *text)
{
    memcpy(at, text, sizeof *text);
    return at + text->size;
}

static char *put_field(char *at, int64_t value)
{
    *at++ = ':';
    return text_put_integer(at, value);
}

static inline char *put_thread_and_time(const struct printer *printer, char *at, uint32_t location,
                                        int64_t time)
{
    return text_put_integer(put_text(at, &printer->numbers->objects[location]), time - printer->zero);
}

static int64_t value_of(const struct timed_item *entry)
{
    return *(const int64_t *)timed_extra(entry);
}

static inline char *put_event(const struct numbers *numbers, char *at, const struct timed_item *entry)
{
    if (LIKELY(entry->kind == ENTRY_FUNCTION))
        return put_text(at, &numbers->function_events[(uint32_t)(entry->subject + 1)]);
    if (entry->kind == ENTRY_MPI || entry->kind == ENTRY_MPI_LEAVE) {
        const struct row_numbers *row = &numbers->rows[numbers->trace->row_of.items[entry->subject]];
        return put_field(put_field(at, row->mpi_type), entry->kind == ENTRY_MPI ? row->mpi_value : 0);
    }
    if (entry->kind == ENTRY_COMMUNICATOR)
        return put_field(put_field(at, TYPE_COMMUNICATOR),
                         (int64_t)numbers->communicators[entry->subject] + 1);
    int64_t type = entry->kind == ENTRY_COUNTER ? numbers->counter_types[entry->subject] : entry->subject;
    return put_field(put_field(at, type), value_of(entry));
}

/* A stream has one time for a send, which stands for both of Paraver's. */
static char *put_message(const struct printer *printer, char *at, const struct timed_item *send)
{
    const struct message_entry *message = timed_extra(send);
    at = put_field(at, send->time - printer->zero);
    at = put_thread_and_time(printer, at, message->receive.location, message->receive.posted);
    at = put_field(at, message->receive.time - printer->zero);
    return put_field(put_field(at, message->receive.bytes), message->tag);
}

/* A line is left without its end, because further events of its thread and time may join it. */
static inline char *put_entry(struct printer *printer, char *at, const struct timed_item *entry)
{
    enum prv_record_kind kind = entry->kind == ENTRY_STATE     ? PRV_STATE
                                : entry->kind == ENTRY_MESSAGE ? PRV_MESSAGE
                                                               : PRV_EVENTS;
    bool goes_on = entry->location == printer->line.location && entry->time == printer->line.time &&
                   kind == PRV_EVENTS && printer->events_in_line % MOST_EVENTS_IN_LINE;
    if (!goes_on) {
        *at++ = '\n';
        *at++ = (char)('0' + kind);
        at = put_thread_and_time(printer, at, entry->location, entry->time);
        printer->line = *entry;
        printer->events_in_line = 0;
    }
    if (kind == PRV_STATE)
        return put_field(put_field(at, value_of(entry) - printer->zero), entry->subject);
    if (kind == PRV_MESSAGE)
        return put_message(printer, at, entry);
    printer->events_in_line++;
    return put_event(printer->numbers, at, entry);
}

static bool make_chapter(void *context, size_t chapter, unsigned worker, struct output *text,
                         struct fault *fault)
{
    const struct prv_file *file = context;
    struct time_cursor *cursor = &file->cursors[worker];
    struct printer printer = {&file->numbers, file->zero};
    if (chapter == 0)
        write_prv_header(text, &file->numbers, file->numbers.trace->span.end - file->zero);
    time_cursor_start(cursor, file->entries, chapter);
    for (const struct timed_item *entry; (entry = time_cursor_next(cursor));)
        output_end_at(text, put_entry(&printer, output_room(text, LONGEST_RECORD), entry));
    if (chapter + 1 == time_order_chapters(file->entries))
        output_char(text, '\n');
    return time_cursor_ok(cursor, fault);
}

static bool open_beside(struct output *output, const char *prv_path, const char *ending, struct fault *fault)
{
    char *path = path_beside_prv(prv_path, ending);
    bool done = output_open(output, path, fault);
    free(path);
    return done;
}

/* The three files take their names together, with nothing between them that needs memory. */
static bool write_labels(const struct numbers *numbers, struct output *prv, const char *prv_path,
                         struct fault *fault)
{
    struct output pcf = {0}, row = {0};
    bool done = open_beside(&pcf, prv_path, ".pcf", fault) && open_beside(&row, prv_path, ".row", fault);
    if (done) {
        write_pcf_file(&pcf, numbers);
        write_row_file(&row, numbers);
        output_flush(&row);
        done = output_ok(&row, fault) && output_commit(&pcf, fault) && output_commit(&row, fault) &&
               output_commit(prv, fault);
    }
    output_discard(&pcf);
    output_discard(&row);
    return done;
}

static bool write_files(const struct collection *collection, unsigned jobs, struct output *prv,
                        const char *prv_path, struct fault *fault)
{
    struct prv_file file = {.entries = &collection->entries,
                            .zero = min_i64(collection->trace->span.start, 0),
                            .cursors = memory_zeroed(jobs, sizeof *file.cursors)};
    numbers_assign(&file.numbers, collection);
    struct chapters chapters = {time_order_chapters(file.entries), jobs, make_chapter, &file,
                                .is_gzip = text_ends_with(prv_path, ".gz")};
    bool done = chapters_write(&chapters, prv, fault);
    output_flush(prv);
    done = done && output_ok(prv, fault) && write_labels(&file.numbers, prv, prv_path, fault);
    for (unsigned i = 0; i < jobs; i++)
        time_cursor_free(&file.cursors[i]);
    free(file.cursors);
    numbers_free(&file.numbers);
    return done;
}

bool paraver_write(struct feed *feed, struct output *prv, const char *prv_path, struct fault *fault)
{
    const char *name = evt_reader_name(feed_reader(feed));
    if (feed_trace(feed)->flags & EVT_PROFILE)
        return failf(fault,
                     "%s: this is a profile, which has no timeline to show; evt2cube and evt2tau take it",
                     name);
    struct collection collection;
    bool done =
        collect_entries(&collection, feed, fault) &&
        (collection.entries.batches.count ||
         failf(fault, "%s: the stream has no records, and Paraver cannot open an empty trace", name)) &&
        time_order_divide(&collection.entries, collection.trace, CHAPTER_ENTRIES, feed_jobs(feed), fault) &&
        write_files(&collection, feed_jobs(feed), prv, prv_path, fault);
    collection_free(&collection);
    return done;
}

static bool has_mark(const char *path)
{
    struct fault ignored = {0};
    struct input *input = input_open(path, &ignored);
    bool is_marked = input && text_starts_with(input->at, PARAVER_MARK);
    input_close(input);
    return is_marked;
}

bool paraver_may_replace_labels(const char *prv_path, struct fault *fault)
{
    char *pcf = path_beside_prv(prv_path, ".pcf"), *row = path_beside_prv(prv_path, ".row");
    const char *existing = access(pcf, F_OK) == 0 ? pcf : access(row, F_OK) == 0 ? row : NULL;
    bool may =
        !existing || has_mark(pcf) ||
        fail_usage(fault,
                   "%s belongs to another trace, and is not replaced; give -o another name, or add --force",
                   existing);
    free(pcf);
    free(row);
    return may;
}
