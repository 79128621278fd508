#include "formats/projections/deliveries.h"

#include "engine/parallel.h"
#include "spill/sorter.h"

enum { BATCH = 8192 };

/* This receiver marks the creation of a message, which therefore sorts before the receipts. */
enum { CREATED = -1 };

/* This line marks a receiver that a multicast lists, whether or not that receiver logged the message. */
enum { LISTED = 0 };

struct receipt {
    int64_t message; /* the sort key: map_pair(sender, event), then the receiver */
    int64_t receiver;
    int64_t line;
    int32_t entry, bytes;
};

struct repeat {
    int64_t log, line; /* the sort key */
};

/* A range of values in the scratch file. */
struct extent {
    uint64_t start, end;
};

struct log_lists {
    struct extent extents[DELIVERY_LIST_COUNT];
};

struct deliveries {
    struct spill file;
    struct log_lists *logs;
};

struct search {
    const struct run_files *files;
    const struct sts *sts;
    struct deliveries *deliveries;
    struct map log_of_pe;
    pthread_mutex_t lock; /* of `receipts` */
    struct sorter *receipts, *repeats;
    uint64_t values;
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
    array_reserve(&scan->batch, BATCH);
    scan->batch.items[scan->batch.count++] =
        (struct receipt){(int64_t)message, receiver, (int64_t)line, (int32_t)log_field(record, FIELD_ENTRY),
                         (int32_t)log_field(record, FIELD_BYTES)};
    if (scan->batch.count == BATCH)
        hand_over(scan);
}

/* Some versions write the count twice; either way the receivers are the last fields. */
static void add_listed_receivers(struct log_scan *scan, const struct log_record *record, uint32_t pe)
{
    int64_t count = log_field(record, FIELD_PE_COUNT), end = (int64_t)record->fields.count;
    if (count < 0 || count >= end - FIELD_PE_COUNT)
        return;
    for (int64_t i = end - count; i < end; i++)
        if (record->fields.items[i] >= 0 && record->fields.items[i] < scan->search->sts->processors)
            add_receipt(scan, record, pe, record->fields.items[i], LISTED);
}

static void scan_record(struct log_scan *scan, const struct log_record *record, uint64_t line)
{
    uint32_t pe = scan->search->files->logs.items[scan->log].pe;
    bool creates =
        record->type == LOG_CREATION || record->type == LOG_BROADCAST || record->type == LOG_MULTICAST;
    if (record->type == LOG_BEGIN_PROCESSING && names_message(record, scan->search->sts))
        add_receipt(scan, record, log_field(record, FIELD_SOURCE), pe, line);
    if (!creates || !has_event(record))
        return;
    add_receipt(scan, record, pe, CREATED, line);
    if (record->type == LOG_MULTICAST)
        add_listed_receivers(scan, record, pe);
}

/* Only records of type 1, 2, 20 and 21 matter here. This test saves parsing most of the others. */
static bool may_matter(const char *line)
{
    return line[0] == '2' || (line[0] == '1' && line[1] <= ' ') || line[0] <= ' ';
}

static void scan_lines(struct log_scan *scan, struct input *input)
{
    struct log_record record = {0};
    struct fault ignored = {0};
    char *line;
    size_t length;
    while (input_line(input, &line, &length, NULL, &ignored) == STEP_ITEM)
        if (may_matter(line) && !log_parse(&record, line, length))
            scan_record(scan, &record, input->line);
    array_free(&record.fields);
}

static bool scan_log(void *context, size_t log, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    struct log_scan scan = {.search = context, .log = log};
    struct fault ignored = {0};
    struct input *input = log_open(&scan.search->files->logs.items[log], &ignored);
    if (input)
        scan_lines(&scan, input);
    hand_over(&scan);
    array_free(&scan.batch);
    input_close(input);
    return true;
}

/* The values of one list must be appended in one run. */
static void append(struct search *search, size_t log, enum delivery_list list, uint64_t value)
{
    struct extent *extent = &search->deliveries->logs[log].extents[list];
    if (extent->start == extent->end)
        extent->start = search->values;
    extent->end = ++search->values;
    output_write(&search->deliveries->file.output, &value, sizeof value);
}

/* The runtime leaves stale senders and events in some messages, and event 0 in many. On its way a message may
 * change its entry method or its size, but not both. */
static bool is_genuine(const struct receipt *receipt, const struct receipt *creation, bool sender_has_log)
{
    bool is_first_event = (uint32_t)receipt->message == 0;
    if (receipt->message != creation->message)
        return !sender_has_log && !is_first_event;
    return receipt->entry == creation->entry || (receipt->bytes == creation->bytes && !is_first_event);
}

/* The state of the walk through the sorted receipts. */
struct sweep {
    struct receipt creation, last;
    bool is_delivered, is_received; /* both concern the last message and its last receiver */
};

static void sweep_receipt(struct search *search, struct sweep *sweep, const struct receipt *receipt)
{
    if (receipt->message != sweep->last.message || receipt->receiver != sweep->last.receiver)
        sweep->is_delivered = sweep->is_received = false;
    sweep->last = *receipt;
    uint32_t sender_log = map_get(&search->log_of_pe, (uint64_t)receipt->message >> 32);
    bool genuine = is_genuine(receipt, &sweep->creation, sender_log != MAP_ABSENT);
    if (genuine && !sweep->is_delivered && sender_log != MAP_ABSENT)
        append(search, sender_log, DELIVERED,
               map_pair((uint32_t)receipt->message, (uint32_t)receipt->receiver));
    if (receipt->line != LISTED && (sweep->is_received || !genuine))
        *(struct repeat *)sorter_add(search->repeats, sizeof(struct repeat)) =
            (struct repeat){map_get(&search->log_of_pe, (uint64_t)receipt->receiver), receipt->line};
    sweep->is_delivered |= genuine;
    sweep->is_received |= genuine && receipt->line != LISTED;
}

static bool list_delivered(struct search *search, struct fault *fault)
{
    struct sweep sweep = {.creation.message = EVT_UNKNOWN, .last.message = EVT_UNKNOWN};
    const void *item;
    enum step step;
    while ((step = sorter_next(search->receipts, &item, NULL, fault)) == STEP_ITEM) {
        const struct receipt *receipt = item;
        if (receipt->receiver == CREATED)
            sweep.creation = *receipt;
        else
            sweep_receipt(search, &sweep, receipt);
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
    return step == STEP_END && spill_flush(&search->deliveries->file, fault);
}

struct deliveries *deliveries_find(const struct run_files *files, const struct sts *sts, unsigned jobs,
                                   struct fault *fault)
{
    struct deliveries *deliveries = memory_zeroed(1, sizeof *deliveries);
    deliveries->logs = memory_zeroed(files->logs.count, sizeof *deliveries->logs);
    struct search search = {.files = files,
                            .sts = sts,
                            .deliveries = deliveries,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .receipts = sorter_new(2, SORTER_USUAL_MEMORY),
                            .repeats = sorter_new(2, SORTER_USUAL_MEMORY)};
    for (uint32_t log = 0; log < files->logs.count; log++)
        map_put(&search.log_of_pe, files->logs.items[log].pe, log);
    bool done = spill_open(&deliveries->file, fault) &&
                parallel_run(files->logs.count, jobs, scan_log, &search, fault) &&
                list_delivered(&search, fault) && list_repeated(&search, fault);
    sorter_free(search.receipts);
    sorter_free(search.repeats);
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
    spill_close(&deliveries->file);
    free(deliveries->logs);
    free(deliveries);
}

void delivery_cursor_open(struct delivery_cursor *cursor, const struct deliveries *deliveries, size_t log,
                          enum delivery_list list)
{
    struct extent extent = deliveries->logs[log].extents[list];
    *cursor = (struct delivery_cursor){.file = &deliveries->file, .next = extent.start, .end = extent.end};
    delivery_cursor_advance(cursor);
}

static void refill(struct delivery_cursor *cursor)
{
    const size_t size = sizeof *cursor->buffer;
    size_t count = min_size(DELIVERY_BUFFER_VALUES, cursor->end - cursor->next);
    struct spill_extent extent = {.offset = cursor->next * size, .size = count * size};
    if (count > 0 && !spill_read(cursor->file, extent, cursor->buffer, &cursor->fault))
        count = 0;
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
