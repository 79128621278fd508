#include "formats/paraver/write/write.h"

#include <unistd.h>

#include "formats/paraver/extrae.h"
#include "formats/paraver/labels.h"
#include "formats/paraver/write/collect.h"
#include "formats/paraver/write/numbers.h"

/* Some of Paraver's tools read lines into buffers of a fixed size. */
enum { MOST_EVENTS_IN_LINE = 16, LONGEST_RECORD = 400 };

struct printer {
    struct output *output;
    struct numbers *numbers;
    int64_t zero;
    struct entry line; /* the first event of the line that is open */
    unsigned events_in_line;
};

static char *put_field(char *at, int64_t value)
{
    *at++ = ':';
    return text_put_integer(at, value);
}

static char *put_thread_and_time(const struct printer *printer, char *at, uint32_t location, int64_t time)
{
    return text_put_integer(stpcpy(at, printer->numbers->objects[location].text), time - printer->zero);
}

static char *put_event(struct numbers *numbers, char *at, const struct entry *entry)
{
    int64_t type = entry->subject, value = entry->value;
    if (entry->kind == ENTRY_FUNCTION || entry->kind == ENTRY_MPI) {
        struct row_numbers *row = &numbers->rows[numbers->trace->row_of.items[entry->subject]];
        bool is_mpi = entry->kind == ENTRY_MPI;
        *(is_mpi ? &row->is_mpi : &row->is_function) = true;
        type = is_mpi ? row->mpi_type : TYPE_USER_FUNCTION;
        value *= is_mpi ? row->mpi_value : row->function;
    } else if (entry->kind == ENTRY_COUNTER) {
        type = numbers->counter_types[entry->subject];
    } else if (entry->kind == ENTRY_COMMUNICATOR) {
        type = TYPE_COMMUNICATOR;
        value = (int64_t)numbers->communicators[entry->subject] + 1;
    }
    return put_field(put_field(at, type), value);
}

/* A stream has one time for a send, which stands for both of Paraver's. */
static char *put_message(const struct printer *printer, char *at, const struct message_entry *message)
{
    at = put_field(at, message->send.time - printer->zero);
    at = put_thread_and_time(printer, at, message->receive.location, message->receive.posted);
    at = put_field(at, message->receive.time - printer->zero);
    return put_field(put_field(at, message->receive.bytes), message->send.value);
}

/* The line before has no end yet, as further events of its moment may follow. */
static void print_entry(struct printer *printer, const struct entry *entry)
{
    char *at = output_room(printer->output, LONGEST_RECORD);
    enum prv_record_kind kind = entry->kind == ENTRY_STATE     ? PRV_STATE
                                : entry->kind == ENTRY_MESSAGE ? PRV_MESSAGE
                                                               : PRV_EVENTS;
    bool goes_on = kind == PRV_EVENTS && printer->events_in_line % MOST_EVENTS_IN_LINE &&
                   entry->time == printer->line.time && entry->location == printer->line.location;
    if (!goes_on) {
        *at++ = '\n';
        *at++ = (char)('0' + kind);
        at = put_thread_and_time(printer, at, entry->location, entry->time);
        printer->line = *entry;
        printer->events_in_line = 0;
    }
    if (kind == PRV_STATE)
        at = put_field(put_field(at, entry->value - printer->zero), entry->subject);
    else if (kind == PRV_MESSAGE)
        at = put_message(printer, at, (const struct message_entry *)entry);
    else
        at = put_event(printer->numbers, at, entry);
    printer->events_in_line += kind == PRV_EVENTS;
    output_end_at(printer->output, at);
}

static bool comes_before(const struct entry *a, const struct entry *b)
{
    return a && (!b || (a->time != b->time ? a->time < b->time : a->place < b->place));
}

/* Merges the sorters, which are about as few as the cores. */
static bool print_entries(struct printer *printer, const struct collection *collection, struct fault *fault)
{
    size_t count = collection->sorters.count;
    const void **heads = memory_zeroed(count, sizeof *heads);
    for (size_t i = 0; i < count; i++)
        if (sorter_next(collection->sorters.items[i], &heads[i], NULL, fault) != STEP_ITEM)
            heads[i] = NULL;
    while (fault->kind == FAULT_NONE && printer->output->fault.kind == FAULT_NONE) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = comes_before(heads[i], heads[first]) ? i : first;
        if (!heads[first])
            break;
        print_entry(printer, heads[first]);
        if (sorter_next(collection->sorters.items[first], &heads[first], NULL, fault) != STEP_ITEM)
            heads[first] = NULL;
    }
    free(heads);
    output_char(printer->output, '\n');
    output_flush(printer->output);
    return fault->kind == FAULT_NONE && output_ok(printer->output, fault);
}

static bool open_beside(struct output *output, const char *prv_path, const char *ending, struct fault *fault)
{
    char *path = path_beside_prv(prv_path, ending);
    bool done = output_open(output, path, fault);
    free(path);
    return done;
}

static bool write_labels(const struct numbers *numbers, const char *prv_path, struct fault *fault)
{
    struct output pcf = {0}, row = {0};
    bool done = open_beside(&pcf, prv_path, ".pcf", fault) && open_beside(&row, prv_path, ".row", fault);
    if (done) {
        write_pcf_file(&pcf, numbers);
        write_row_file(&row, numbers);
        output_flush(&row);
        done = output_ok(&row, fault) && output_commit(&pcf, fault) && output_commit(&row, fault);
    }
    output_discard(&pcf);
    output_discard(&row);
    return done;
}

static bool write_files(const struct collection *collection, struct output *prv, const char *prv_path,
                        struct fault *fault)
{
    struct numbers numbers;
    numbers_assign(&numbers, collection->trace);
    struct printer printer = {prv, &numbers, min_i64(collection->trace->span.start, 0)};
    write_prv_header(prv, &numbers, collection->trace->span.end - printer.zero);
    bool done = print_entries(&printer, collection, fault) && write_labels(&numbers, prv_path, fault);
    numbers_free(&numbers);
    return done;
}

bool paraver_write(struct feed *feed, struct output *prv, const char *prv_path, struct fault *fault)
{
    struct collection collection;
    const char *name = evt_reader_name(feed_reader(feed));
    bool done = collect_entries(&collection, feed, fault);
    if (done && collection.trace->flags & EVT_PROFILE)
        done =
            failf(fault, "%s: this is a profile, which has no timeline to show; evt2cube and evt2tau take it",
                  name);
    else if (done && !collection.entry_count)
        done = failf(fault, "%s: the stream has no records, and Paraver opens no empty trace", name);
    done = done && write_files(&collection, prv, prv_path, fault);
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
