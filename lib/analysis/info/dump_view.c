#include "analysis/info/dump_view.h"

#include "base/text/text.h"
#include "evt/spool.h"
#include "spill/sorter.h"

/* Text lays its columns out for the first batch. */
enum { BATCH_ROWS = 8192 };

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
};

/* A record on its own. The first three members are its key for sorting by time. */
struct dumped {
    int64_t time, rank, thread;
    uint32_t location, subject;
    enum evt_kind kind;
    union evt_fields fields; /* in the sorter only if the kind has fields, and then followed by any text */
};

struct dump {
    const struct evt_trace *trace;
    struct table table;
    struct table_stream stream;
    struct output scratch;
    ARRAY(uint32_t) chain;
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

/* `text` is an attribute's, or NULL. */
static bool add_row(struct dump *dump, const struct dumped *record, const char *text, struct fault *fault)
{
    struct table *table = &dump->table;
    const struct evt_location *location = &dump->trace->locations.items[record->location];
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    table_integer(table, record->time);
    table_integer(table, location->rank);
    table_integer(table, location->thread);
    table_integer(table, location->lane);
    table_text(table, evt_location_kind_names[location->kind]);
    table_text(table, info->name);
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
    return table->cells.count < BATCH_ROWS * COUNT_OF(columns) ||
           table_stream_rows(&dump->stream, table, fault);
}

static bool wants_more(const struct dump *dump)
{
    return dump->stream.style.top == 0 || dump->stream.rows_written < dump->stream.style.top;
}

static const char *take_record(const struct dump *dump, const struct evt_block *block, size_t index,
                               struct dumped *dumped)
{
    const struct evt_record *record = &block->records.items[index];
    const struct evt_location *location = &dump->trace->locations.items[block->location];
    *dumped = (struct dumped){.time = record->time,
                              .rank = location->rank,
                              .thread = (int64_t)location->thread << 24 | location->lane,
                              .location = block->location,
                              .subject = record->subject,
                              .kind = record->kind};
    if (evt_has_fields(record->kind))
        dumped->fields = *evt_fields(block, record);
    bool has_text = record->kind == EVT_ATTRIBUTE && !evt_is_number(dumped->fields.value);
    return has_text ? evt_text(block, dumped->fields.value) : NULL;
}

static bool dump_spool(struct dump *dump, struct evt_spool *spool, struct fault *fault)
{
    struct evt_block *block;
    enum step step = STEP_END;
    while (wants_more(dump) && (step = evt_spool_next(spool, &block, fault)) == STEP_ITEM) {
        for (size_t i = 0; i < block->records.count; i++) {
            struct dumped record;
            const char *text = take_record(dump, block, i, &record);
            if (!add_row(dump, &record, text, fault))
                return false;
        }
    }
    return step != STEP_FAILED;
}

static bool dump_by_location(struct dump *dump, struct feed *feed, struct fault *fault)
{
    struct evt_spool *spool = evt_spool_new();
    bool done = true;
    for (const struct evt_block *block; done && feed_next(feed, &block);)
        done = evt_spool_add(spool, block, fault);
    evt_spool_sort(spool, dump->trace);
    done = done && feed_ok(feed, fault) && dump_spool(dump, spool, fault);
    evt_spool_free(spool);
    return done;
}

static void sort_block(const struct dump *dump, struct sorter *sorter, const struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++) {
        struct dumped record;
        const char *text = take_record(dump, block, i, &record);
        size_t size = evt_has_fields(record.kind) ? sizeof record : offsetof(struct dumped, fields);
        size_t text_size = text ? strlen(text) + 1 : 0;
        char *item = sorter_add(sorter, size + text_size);
        memcpy(item, &record, size);
        if (text)
            memcpy(item + size, text, text_size);
    }
}

static bool dump_by_time(struct dump *dump, struct feed *feed, struct fault *fault)
{
    struct sorter *sorter = sorter_new(3, SORTER_USUAL_MEMORY);
    for (const struct evt_block *block; sorter_ok(sorter, fault) && feed_next(feed, &block);)
        sort_block(dump, sorter, block);
    enum step step = feed_ok(feed, fault) ? STEP_ITEM : STEP_FAILED;
    const void *item;
    size_t size;
    while (step == STEP_ITEM && wants_more(dump) &&
           (step = sorter_next(sorter, &item, &size, fault)) == STEP_ITEM) {
        struct dumped record = {0};
        memcpy(&record, item, min_size(size, sizeof record));
        if (!add_row(dump, &record, size > sizeof record ? (const char *)item + sizeof record : NULL, fault))
            step = STEP_FAILED;
    }
    sorter_free(sorter);
    return step != STEP_FAILED;
}

bool dump_records(struct feed *feed, const struct table_style *style, struct output *output,
                  struct fault *fault)
{
    struct dump dump = {.trace = feed_trace(feed), .stream = {.output = output, .style = *style}};
    table_add_columns(&dump.table, columns, COUNT_OF(columns));
    output_to_memory(&dump.scratch);
    bool by_time = style->sort && table_find_column(&dump.table, style->sort + (style->sort[0] == '+')) == 0;
    if (by_time)
        dump.stream.style.sort = NULL;
    /* Sorting the empty table refuses an unknown column before all the work. */
    bool done = (!dump.stream.style.sort || table_sort(&dump.table, style->sort, fault)) &&
                (by_time ? dump_by_time : dump_by_location)(&dump, feed, fault) &&
                table_stream_end(&dump.stream, &dump.table, fault);
    table_stream_free(&dump.stream);
    table_free(&dump.table);
    output_discard(&dump.scratch);
    array_free(&dump.chain);
    return done;
}
