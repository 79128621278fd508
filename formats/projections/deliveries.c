#include "formats/projections/deliveries.h"

#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "base/sorter.h"

enum { BATCH = 8192 };

/* As a line: a multicast lists the receiver, whether or not that logged it. */
enum { LISTED = 0 };

struct receipt {
    int64_t message; /* the sort key: map_pair(sender, event), then the receiver */
    int64_t receiver;
    int64_t line, entry;
};

struct repeat {
    int64_t log, line; /* the sort key */
};

/* Values in the scratch file. */
struct extent {
    uint64_t start, end;
};

struct log_lists {
    struct extent extents[DELIVERY_LIST_COUNT];
    int64_t first_entry; /* of the log's event 0, if that is a creation */
};

struct deliveries {
    int descriptor;
    struct log_lists *logs;
};

struct search {
    const struct run_files *files;
    const struct sts *sts;
    struct deliveries *deliveries;
    struct map log_of_pe;
    pthread_mutex_t lock; /* of `receipts` */
    struct sorter *receipts, *repeats;
    ARRAY(uint64_t) unwritten;
    uint64_t values;
    struct fault fault; /* of the scratch file */
};

struct log_scan {
    struct search *search;
    size_t log;
    ARRAY(struct receipt) batch;
};

static void hand_over(struct log_scan *scan)
{
    pthread_mutex_lock(&scan->search->lock);
    for (size_t i = 0; i < scan->batch.count; i++)
        *(struct receipt *)sorter_add(scan->search->receipts, sizeof(struct receipt)) = scan->batch.items[i];
    pthread_mutex_unlock(&scan->search->lock);
    scan->batch.count = 0;
}

static void add_receipt(struct log_scan *scan, const struct log_record *record, int64_t sender,
                        int64_t receiver, uint64_t line)
{
    uint64_t message = map_pair((uint32_t)sender, (uint32_t)log_field(record, FIELD_EVENT));
    *array_push(&scan->batch) =
        (struct receipt){(int64_t)message, receiver, (int64_t)line, log_field(record, FIELD_ENTRY)};
    if (scan->batch.count == BATCH)
        hand_over(scan);
}

/* Some versions write the count twice; either way the receivers are the last fields. */
static void add_listed_receivers(struct log_scan *scan, const struct log_record *record, uint32_t pe)
{
    int64_t count = log_field(record, FIELD_PE_COUNT), end = (int64_t)record->fields.count;
    if (count < 0 || count >= end - FIELD_PE_COUNT || log_field(record, FIELD_EVENT) < 0)
        return;
    for (int64_t i = end - count; i < end; i++)
        if (record->fields.items[i] >= 0 && record->fields.items[i] < scan->search->sts->processors)
            add_receipt(scan, record, pe, record->fields.items[i], LISTED);
}

static void scan_lines(struct log_scan *scan, struct input *input)
{
    const struct search *search = scan->search;
    uint32_t pe = search->files->logs.items[scan->log].pe;
    struct log_record record = {0};
    struct fault ignored = {0};
    bool has_created = false;
    char *line;
    size_t length;
    while (input_line(input, &line, &length, NULL, &ignored) == STEP_ITEM) {
        /* After the first creation, only types 2 and 21 matter. */
        if ((has_created && *line != '2' && *line > ' ') || log_parse(&record, line))
            continue;
        bool creates =
            record.type == LOG_CREATION || record.type == LOG_BROADCAST || record.type == LOG_MULTICAST;
        if (creates && !has_created && log_field(&record, FIELD_EVENT) == 0)
            search->deliveries->logs[scan->log].first_entry = log_field(&record, FIELD_ENTRY);
        has_created = has_created || creates;
        if (record.type == LOG_MULTICAST)
            add_listed_receivers(scan, &record, pe);
        if (record.type == LOG_BEGIN_PROCESSING && names_message(&record, search->sts))
            add_receipt(scan, &record, log_field(&record, FIELD_SOURCE), pe, input->line);
    }
    array_free(&record.fields);
}

static bool scan_log(void *context, size_t log, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    struct log_scan scan = {.search = context, .log = log};
    struct fault ignored = {0};
    struct input *input = log_open(&scan.search->files->logs.items[log], &ignored);
    scan.search->deliveries->logs[log].first_entry = EVT_UNKNOWN;
    if (input)
        scan_lines(&scan, input);
    hand_over(&scan);
    array_free(&scan.batch);
    input_close(input);
    return true;
}

static void write_values(struct search *search)
{
    size_t size = search->unwritten.count * sizeof *search->unwritten.items;
    if (!file_write(search->deliveries->descriptor, search->unwritten.items, size))
        scratch_failed(&search->fault);
    search->unwritten.count = 0;
}

/* The values of one list must be appended in one run. */
static void append(struct search *search, size_t log, enum delivery_list list, uint64_t value)
{
    struct extent *extent = &search->deliveries->logs[log].extents[list];
    if (extent->start == extent->end)
        extent->start = search->values;
    extent->end = ++search->values;
    *array_push(&search->unwritten) = value;
    if (search->unwritten.count == BATCH)
        write_values(search);
}

/* Constructors and resumed threads leave the event at 0, so there the entry method has to agree too. */
static bool is_genuine(const struct search *search, const struct receipt *receipt, uint32_t sender_log)
{
    return (uint32_t)receipt->message != 0 ||
           (sender_log != MAP_ABSENT && receipt->entry == search->deliveries->logs[sender_log].first_entry);
}

static bool list_delivered(struct search *search, struct fault *fault)
{
    struct receipt last = {.message = EVT_UNKNOWN};
    bool is_delivered = false, is_received = false;
    const void *item;
    enum step step;
    while ((step = sorter_next(search->receipts, &item, NULL, fault)) == STEP_ITEM) {
        const struct receipt *receipt = item;
        if (receipt->message != last.message || receipt->receiver != last.receiver)
            is_delivered = is_received = false;
        last = *receipt;
        uint32_t sender_log = map_get(&search->log_of_pe, (uint64_t)receipt->message >> 32);
        bool genuine = is_genuine(search, receipt, sender_log);
        if (genuine && !is_delivered && sender_log != MAP_ABSENT)
            append(search, sender_log, DELIVERED,
                   map_pair((uint32_t)receipt->message, (uint32_t)receipt->receiver));
        if (receipt->line != LISTED && (is_received || !genuine))
            *(struct repeat *)sorter_add(search->repeats, sizeof(struct repeat)) =
                (struct repeat){map_get(&search->log_of_pe, (uint64_t)receipt->receiver), receipt->line};
        is_delivered = is_delivered || genuine;
        is_received = is_received || (genuine && receipt->line != LISTED);
    }
    return step == STEP_END;
}

static bool list_repeated(struct search *search, struct fault *fault)
{
    const void *item;
    enum step step;
    while ((step = sorter_next(search->repeats, &item, NULL, fault)) == STEP_ITEM) {
        const struct repeat *repeat = item;
        append(search, (size_t)repeat->log, REPEATED, (uint64_t)repeat->line);
    }
    write_values(search);
    return step == STEP_END && fault_forward(fault, &search->fault);
}

struct deliveries *deliveries_find(const struct run_files *files, const struct sts *sts, unsigned jobs,
                                   struct fault *fault)
{
    struct deliveries *deliveries = memory_zeroed(1, sizeof *deliveries);
    *deliveries = (struct deliveries){-1, memory_zeroed(files->logs.count, sizeof *deliveries->logs)};
    struct search search = {.files = files,
                            .sts = sts,
                            .deliveries = deliveries,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .receipts = sorter_new(2, SORTER_USUAL_MEMORY),
                            .repeats = sorter_new(2, SORTER_USUAL_MEMORY)};
    for (uint32_t log = 0; log < files->logs.count; log++)
        map_put(&search.log_of_pe, files->logs.items[log].pe, log);
    bool done = scratch_open(&deliveries->descriptor, fault) &&
                parallel_run(files->logs.count, jobs, scan_log, &search, fault) &&
                list_delivered(&search, fault) && list_repeated(&search, fault);
    sorter_free(search.receipts);
    sorter_free(search.repeats);
    array_free(&search.unwritten);
    map_free(&search.log_of_pe);
    if (done)
        return deliveries;
    deliveries_free(deliveries);
    return NULL;
}

void deliveries_free(struct deliveries *deliveries)
{
    if (!deliveries)
        return;
    if (deliveries->descriptor >= 0)
        close(deliveries->descriptor);
    free(deliveries->logs);
    free(deliveries);
}

void delivery_cursor_open(struct delivery_cursor *cursor, const struct deliveries *deliveries, size_t log,
                          enum delivery_list list)
{
    struct extent extent = deliveries->logs[log].extents[list];
    *cursor = (struct delivery_cursor){
        .descriptor = deliveries->descriptor, .next = extent.start, .end = extent.end};
    delivery_cursor_advance(cursor);
}

static void refill(struct delivery_cursor *cursor)
{
    const size_t size = sizeof *cursor->buffer;
    size_t count = min_size(DELIVERY_BUFFER_VALUES, cursor->end - cursor->next);
    if (count > 0 && !file_read_at(cursor->descriptor, cursor->buffer, count * size, cursor->next * size)) {
        scratch_failed(&cursor->fault);
        count = 0;
    }
    cursor->next += count;
    cursor->used = 0;
    cursor->buffered = count;
}

void delivery_cursor_advance(struct delivery_cursor *cursor)
{
    if (cursor->used == cursor->buffered)
        refill(cursor);
    cursor->value = cursor->buffered ? cursor->buffer[cursor->used++] : DELIVERY_END;
}
