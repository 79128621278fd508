/* Records are first put in order, then cut into batches. The batches' rows are made on several threads. */
#include "analysis/info/dump_view.h"

#include "analysis/info/dump_definitions.h"
#include "base/text/text.h"
#include "engine/driver.h"
#include "engine/parallel.h"
#include "evt/spool.h"
#include "spill/sorter.h"

/* Text lays its columns out for the first batch. */
enum { BATCH_ROWS = 8192, BATCH_TEXT = 1 << 20 };

static const struct column columns[] = {
    {"time_ns", COLUMN_MOMENT},
    {"rank", COLUMN_ID},
    {"thread", COLUMN_ID},
    {"lane", COLUMN_ID, COLUMN_SPARSE},
    {"location", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
    {"kind", COLUMN_TEXT},
    {"name", COLUMN_TEXT},
    {"class", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
    {"value", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
    {"peer", COLUMN_ID, COLUMN_MACHINE_ONLY},
    {"tag", COLUMN_ID, COLUMN_MACHINE_ONLY},
    {"bytes", COLUMN_BYTES, COLUMN_MACHINE_ONLY},
    {"fields", COLUMN_TEXT},
    {"device", COLUMN_ID, COLUMN_MACHINE_ONLY},
    {"definition", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
    {"flags", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
};

/* A record on its own. The first three members are its key for sorting by time. */
struct dumped {
    int64_t time, rank, thread;
    uint32_t location, subject;
    enum evt_kind kind;
    union evt_fields fields; /* in the sorter only if the kind has fields, and then followed by any text */
};

/* Makes the rows of one batch at a time. */
struct dump {
    const struct evt_trace *trace;
    const struct dump_definitions *definitions;
    ARRAY(struct dumped) records;
    struct bytes texts; /* of the attributes among them, one after another */
    struct table table;
    struct table_stream stream;
    struct output scratch, rows; /* the second is in memory, for a batch that must wait for its turn */
    ARRAY(uint32_t) chain;
};

struct dumping {
    struct evt_spool *spool; /* by location; or else */
    struct sorter *sorter;   /* by time */
    struct dump_definitions definitions;
    struct dump *batches;
    size_t batch_count, filled;  /* the batches before `filled` are full */
    struct table_stream *stream; /* the first batch's, which writes to the real output */
};

static const char *scratch_text(struct dump *dump)
{
    output_char(&dump->scratch, '\0');
    dump->scratch.buffer.count = 0;
    return (const char *)dump->scratch.buffer.items;
}

static const char *path_name(struct dump *dump, uint32_t path)
{
    const struct evt_trace *trace = dump->trace;
    for (; path != EVT_NONE; path = trace->paths.items[path].parent)
        *array_push(&dump->chain) = trace->paths.items[path].region;
    while (dump->chain.count) {
        output_text(&dump->scratch, trace->regions.items[dump->chain.items[--dump->chain.count]].name);
        output_text(&dump->scratch, dump->chain.count ? " > " : "");
    }
    return scratch_text(dump);
}

static const char *subject_name(struct dump *dump, enum evt_table table, uint32_t subject)
{
    switch (subject == EVT_NONE ? EVT_NO_TABLE : table) {
    case EVT_REGIONS:
        return dump->trace->regions.items[subject].name;
    case EVT_NAMES:
        return dump->trace->names.items[subject];
    case EVT_COUNTERS:
        return dump->trace->counters.items[subject].name;
    case EVT_COMMUNICATORS:
        return dump->trace->communicators.items[subject].name;
    case EVT_PATHS:
        return path_name(dump, subject);
    default:
        return NULL;
    }
}

static bool has_value(enum evt_kind kind)
{
    return kind == EVT_ATTRIBUTE || kind == EVT_COUNTER;
}

static const char *describe_fields(struct dump *dump, const struct dumped *record, const char *text)
{
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    struct output *output = &dump->scratch;
    for (unsigned i = 0; i < info->field_count; i++) {
        int64_t field = record->fields.all[i];
        if (info->fields[i].is_optional && field == 0)
            continue;
        output_text(output, i ? " " : "");
        output_text(output, info->fields[i].name);
        output_char(output, '=');
        if (info->fields[i].choices)
            output_text(output, info->fields[i].choices[field]);
        else if (text)
            output_text(output, text);
        else if (evt_field_type(record->kind, &record->fields, i) == EVT_REAL)
            output_text(output, text_real(real_of_bits(field)).text);
        else if (evt_field_type(record->kind, &record->fields, i) == EVT_UNSIGNED)
            output_printf(output, "%llu", (unsigned long long)field);
        else
            text_write_integer(output, field);
    }
    return scratch_text(dump);
}

static void add_field(struct table *table, const struct dumped *record, const char *name)
{
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    unsigned i = 0;
    while (i < info->field_count && !text_equals(info->fields[i].name, name))
        i++;
    if (i < info->field_count && record->fields.all[i] != EVT_UNKNOWN)
        table_integer(table, record->fields.all[i]);
    else
        table_absent(table);
}

static void add_name(struct table *table, const char *name)
{
    if (name)
        table_name(table, name);
    else
        table_absent(table);
}

/* `text` is an attribute's, or NULL. */
static void add_row(struct dump *dump, const struct dumped *record, const char *text)
{
    struct table *table = &dump->table;
    const struct evt_location *location = &dump->trace->locations.items[record->location];
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    table_integer(table, record->time);
    table_integer(table, location->rank);
    table_integer(table, location->thread);
    table_integer(table, location->lane);
    table_name(table, evt_location_kind_names[location->kind]);
    table_name(table, info->name);
    table_text(table, subject_name(dump, info->table, record->subject));
    table_text(table, info->table == EVT_REGIONS
                          ? evt_class_names[dump->trace->regions.items[record->subject].category]
                          : NULL);
    if (has_value(record->kind) && !text)
        table_number(table, record->fields.value);
    else
        table_text(table, text);
    add_field(table, record, "peer");
    add_field(table, record, "tag");
    add_field(table, record, "bytes");
    table_text(table, describe_fields(dump, record, text));
    table_integer_if(table, location->kind == EVT_GPU_STREAM, location->device);
    add_name(table, dump_definition(dump->definitions, info->table, record->subject));
    add_name(table, dump->definitions->flags);
}

static bool has_text(const struct dumped *record)
{
    return record->kind == EVT_ATTRIBUTE && !evt_is_number(record->fields.value);
}

static bool write_batch(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct dump *dump = &((struct dumping *)context)->batches[task];
    const char *text = (const char *)dump->texts.items;
    for (size_t i = 0; i < dump->records.count; i++) {
        const struct dumped *record = &dump->records.items[i];
        add_row(dump, record, has_text(record) ? text : NULL);
        if (has_text(record))
            text += strlen(text) + 1;
    }
    dump->records.count = dump->texts.count = 0;
    return table_stream_rows(&dump->stream, &dump->table, fault);
}

/* The first batch writes to the output itself, and the others follow it from memory. */
static bool write_batches(struct dumping *dumping, size_t count, struct fault *fault)
{
    for (size_t i = 1; i < count; i++) {
        dumping->batches[i].stream.has_begun = true;
        dumping->batches[i].stream.rows_written = 1;
    }
    dumping->filled = 0;
    if (!parallel_run(count, (unsigned)count, write_batch, dumping, fault))
        return false;
    for (size_t i = 1; i < count; i++) {
        struct bytes *rows = &dumping->batches[i].rows.buffer;
        output_write(dumping->stream->output, rows->items, rows->count);
        rows->count = 0;
    }
    return true;
}

static bool add_record(struct dumping *dumping, const struct dumped *record, const char *text,
                       struct fault *fault)
{
    struct dump *batch = &dumping->batches[dumping->filled];
    array_reserve(&batch->records, batch->records.count + 1);
    batch->records.items[batch->records.count++] = *record;
    if (text)
        bytes_add(&batch->texts, text, strlen(text) + 1);
    dumping->filled += batch->records.count == BATCH_ROWS || batch->texts.count > BATCH_TEXT;
    return dumping->filled < dumping->batch_count || write_batches(dumping, dumping->batch_count, fault);
}

static bool wants_more(const struct dumping *dumping)
{
    return dumping->stream->style.top == 0 || dumping->stream->rows_written < dumping->stream->style.top;
}

/* Returns its text, if it has one. */
static const char *take_record(const struct evt_trace *trace, const struct evt_block *block, size_t index,
                               struct dumped *dumped)
{
    const struct evt_record *record = &block->records.items[index];
    const struct evt_location *location = &trace->locations.items[block->location];
    *dumped = (struct dumped){.time = record->time,
                              .rank = location->rank,
                              .thread = (int64_t)location->thread << 24 | location->lane,
                              .location = block->location,
                              .subject = record->subject,
                              .kind = record->kind};
    if (evt_has_fields(record->kind))
        dumped->fields = *evt_fields(block, record);
    return has_text(dumped) ? evt_text(block, dumped->fields.value) : NULL;
}

static bool spool_block(const struct visit *visit, struct fault *fault)
{
    return evt_spool_add(((struct dumping *)visit->result)->spool, visit->block, fault);
}

static bool dump_by_location(struct dumping *dumping, const struct evt_trace *trace, struct fault *fault)
{
    struct evt_block *block;
    enum step step = STEP_END;
    evt_spool_sort(dumping->spool, trace);
    while (wants_more(dumping) && (step = evt_spool_next(dumping->spool, &block, fault)) == STEP_ITEM) {
        for (size_t i = 0; i < block->records.count; i++) {
            struct dumped record;
            const char *text = take_record(trace, block, i, &record);
            if (!add_record(dumping, &record, text, fault))
                return false;
        }
    }
    return step != STEP_FAILED;
}

static bool sort_block(const struct visit *visit, struct fault *fault)
{
    struct sorter *sorter = ((struct dumping *)visit->result)->sorter;
    for (size_t i = 0; i < visit->block->records.count; i++) {
        struct dumped record;
        const char *text = take_record(visit->trace, visit->block, i, &record);
        size_t size = evt_has_fields(record.kind) ? sizeof record : offsetof(struct dumped, fields);
        size_t text_size = text ? strlen(text) + 1 : 0;
        char *item = sorter_add(sorter, size + text_size);
        memcpy(item, &record, size);
        if (text)
            memcpy(item + size, text, text_size);
    }
    return sorter_ok(sorter, fault);
}

static bool dump_by_time(struct dumping *dumping, struct fault *fault)
{
    const void *item;
    size_t size;
    enum step step = STEP_END;
    while (wants_more(dumping) && (step = sorter_next(dumping->sorter, &item, &size, fault)) == STEP_ITEM) {
        struct dumped record = {0};
        memcpy(&record, item, min_size(size, sizeof record));
        if (!add_record(dumping, &record, size > sizeof record ? (const char *)item + sizeof record : NULL,
                        fault))
            return false;
    }
    return step != STEP_FAILED;
}

static bool write_rows(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct dumping *dumping = result;
    dump_definitions_make(&dumping->definitions, trace);
    return (dumping->sorter ? dump_by_time(dumping, fault) : dump_by_location(dumping, trace, fault)) &&
           write_batches(dumping, dumping->filled + 1, fault) &&
           table_stream_end(dumping->stream, &dumping->batches->table, fault);
}

static void open_batch(struct dump *dump, const struct dumping *dumping, const struct evt_trace *trace,
                       const struct table_style *style)
{
    *dump = (struct dump){.trace = trace,
                          .definitions = &dumping->definitions,
                          .stream = {.output = &dump->rows, .style = *style}};
    table_add_columns(&dump->table, columns, COUNT_OF(columns));
    output_to_memory(&dump->scratch);
    output_to_memory(&dump->rows);
}

static void close_batch(struct dump *dump)
{
    array_free(&dump->records);
    array_free(&dump->texts);
    table_stream_free(&dump->stream);
    table_free(&dump->table);
    output_discard(&dump->scratch);
    output_discard(&dump->rows);
    array_free(&dump->chain);
}

bool dump_records(struct feed *feed, const struct table_style *style, struct output *output,
                  struct fault *fault)
{
    struct dumping dumping = {0};
    struct table_style rest = *style;
    struct table empty = {0};
    table_add_columns(&empty, columns, COUNT_OF(columns));
    bool by_time = style->sort && table_find_column(&empty, style->sort + (style->sort[0] == '+')) == 0;
    rest.sort = by_time ? NULL : style->sort;
    /* Sorting the empty table refuses an unknown column before all the work. */
    bool done = !rest.sort || table_sort(&empty, rest.sort, fault);
    table_free(&empty);

    bool are_batches_independent =
        rest.format != TABLE_TEXT && !rest.sort && !rest.top && !output->is_terminal;
    dumping.batch_count = are_batches_independent ? feed_jobs(feed) : 1;
    dumping.batches = memory_zeroed(dumping.batch_count, sizeof *dumping.batches);
    for (size_t i = 0; i < dumping.batch_count; i++)
        open_batch(&dumping.batches[i], &dumping, feed_trace(feed), &rest);
    dumping.stream = &dumping.batches->stream;
    dumping.stream->output = output;
    dumping.sorter = by_time ? sorter_new(3, SORTER_USUAL_MEMORY) : NULL;
    dumping.spool = by_time ? NULL : evt_spool_new();

    const struct pass pass = {.needs = PASS_IDENTITIES | PASS_ONE_AT_A_TIME,
                              .result = &dumping,
                              .take_block = by_time ? sort_block : spool_block,
                              .finish = write_rows};
    done = done && driver_run(feed, &pass, 1, fault);
    for (size_t i = 0; i < dumping.batch_count; i++)
        close_batch(&dumping.batches[i]);
    free(dumping.batches);
    dump_definitions_free(&dumping.definitions);
    sorter_free(dumping.sorter);
    evt_spool_free(dumping.spool);
    return done;
}
