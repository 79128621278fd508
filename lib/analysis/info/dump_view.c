/* The records are kept while the stream is read, either by location or in the order of time. Their rows are
 * then made chapter by chapter, on several threads where the style allows it. */
#include "analysis/info/dump_view.h"

#include "analysis/info/dump_definitions.h"
#include "base/text/text.h"
#include "engine/block_store.h"
#include "engine/chapters.h"
#include "engine/time_order.h"

/* Text lays its columns out for the first rows. Later rows are written in smaller groups, which stay in the
 * cache. A group also ends once its attributes have much text. */
enum { FIRST_ROWS = 8192, LATER_ROWS = 256, GROUP_TEXT = 1 << 20, CHAPTER_RECORDS = 6 << 10 };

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

/* A record apart from its block. */
struct dumped {
    struct timed_item head;
    const union evt_fields *fields; /* NULL if its kind has none */
    const char *text;               /* of an attribute, or NULL */
};

/* One thread's. */
struct dump {
    const struct evt_trace *trace;
    const struct dump_definitions *definitions;
    struct block_cursor blocks;
    struct time_cursor items;
    struct table table;
    size_t rows, text_size; /* of the group in the table */
    struct table_stream stream;
    struct output scratch;
    ARRAY(uint32_t) chain;
};

struct dumping {
    bool is_by_time;
    struct block_store blocks;
    struct time_order order;
    struct dump_definitions definitions;
    struct dump *workers;
    size_t first_shared; /* the chapters before this one are made by the first worker alone */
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

static const char *describe_fields(struct dump *dump, const struct dumped *record)
{
    enum evt_kind kind = record->head.kind;
    const struct evt_kind_info *info = &evt_kinds[kind];
    struct output *output = &dump->scratch;
    for (unsigned i = 0; i < info->field_count; i++) {
        int64_t field = record->fields->all[i];
        if (info->fields[i].is_optional && field == 0)
            continue;
        output_text(output, i ? " " : "");
        output_text(output, info->fields[i].name);
        output_char(output, '=');
        if (info->fields[i].choices)
            output_text(output, info->fields[i].choices[field]);
        else if (record->text)
            output_text(output, record->text);
        else if (evt_field_type(kind, record->fields, i) == EVT_REAL)
            text_write_real(output, real_of_bits(field));
        else if (evt_field_type(kind, record->fields, i) == EVT_UNSIGNED)
            output_printf(output, "%llu", (unsigned long long)field);
        else
            text_write_integer(output, field);
    }
    return scratch_text(dump);
}

static void add_field(struct table *table, const struct dumped *record, const char *name)
{
    const struct evt_kind_info *info = &evt_kinds[record->head.kind];
    unsigned i = 0;
    while (i < info->field_count && !text_equals(info->fields[i].name, name))
        i++;
    if (record->fields && i < info->field_count && record->fields->all[i] != EVT_UNKNOWN)
        table_integer(table, record->fields->all[i]);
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

static void add_row(struct dump *dump, const struct dumped *record)
{
    struct table *table = &dump->table;
    const struct evt_record bare = {record->head.time, record->head.subject, .kind = record->head.kind};
    const struct evt_location *location = &dump->trace->locations.items[record->head.location];
    const struct evt_kind_info *info = &evt_kinds[bare.kind];
    table_integer(table, bare.time);
    table_integer(table, location->rank);
    table_integer(table, location->thread);
    table_integer(table, location->lane);
    table_name(table, evt_location_kind_names[location->kind]);
    table_name(table, info->name);
    if (bare.subject == EVT_NONE || info->table == EVT_NO_TABLE)
        table_absent(table);
    else if (info->table == EVT_PATHS)
        table_text(table, path_name(dump, bare.subject));
    else
        table_name(table, evt_subject_name(dump->trace, &bare));
    add_name(table, info->table == EVT_REGIONS
                        ? evt_class_names[dump->trace->regions.items[bare.subject].category]
                        : NULL);
    if (record->fields && !record->text && (bare.kind == EVT_ATTRIBUTE || bare.kind == EVT_COUNTER))
        table_number(table, record->fields->value);
    else
        table_text(table, record->text);
    add_field(table, record, "peer");
    add_field(table, record, "tag");
    add_field(table, record, "bytes");
    if (record->fields)
        table_text(table, describe_fields(dump, record));
    else
        table_name(table, "");
    table_integer_if(table, location->kind == EVT_GPU_STREAM, location->device);
    add_name(table, dump_definition(dump->definitions, info->table, bare.subject));
    add_name(table, dump->definitions->flags);
}

static bool write_group(struct dump *dump, struct fault *fault)
{
    dump->rows = dump->text_size = 0;
    return table_stream_rows(&dump->stream, &dump->table, fault);
}

static bool add_record(struct dump *dump, const struct dumped *record, struct fault *fault)
{
    add_row(dump, record);
    dump->text_size += record->text ? strlen(record->text) + 1 : 0;
    return (++dump->rows < (dump->stream.has_begun ? LATER_ROWS : FIRST_ROWS) &&
            dump->text_size <= GROUP_TEXT) ||
           write_group(dump, fault);
}

static bool has_text(enum evt_kind kind, const union evt_fields *fields)
{
    return kind == EVT_ATTRIBUTE && !evt_is_number(fields->value);
}

static struct dumped take_record(const struct evt_block *block, size_t index)
{
    const struct evt_record *record = &block->records.items[index];
    const union evt_fields *fields = evt_has_fields(record->kind) ? evt_fields(block, record) : NULL;
    return (struct dumped){timed_item(record->time, block->location, record->kind, record->subject), fields,
                           fields && has_text(record->kind, fields) ? evt_text(block, fields->value) : NULL};
}

static bool dump_blocks(struct dump *dump, const struct block_store *store, size_t chapter,
                        struct fault *fault)
{
    const struct evt_block *block;
    enum step step;
    block_cursor_start(&dump->blocks, store, chapter);
    while ((step = block_cursor_next(&dump->blocks, &block, fault)) == STEP_ITEM) {
        for (size_t i = 0; i < block->records.count; i++) {
            struct dumped record = take_record(block, i);
            if (!add_record(dump, &record, fault))
                return false;
        }
    }
    return step == STEP_END;
}

/* An item's extra bytes are the record's fields, and then any text. */
static bool add_to_order(const struct visit *visit, struct fault *fault)
{
    struct time_batch **batch = visit->part;
    if (!*batch)
        *batch = time_batch_new(visit->trace);
    for (size_t i = 0; i < visit->block->records.count; i++) {
        struct dumped record = take_record(visit->block, i);
        size_t text_size = record.text ? strlen(record.text) + 1 : 0;
        union evt_fields *extra =
            time_batch_add(*batch, record.head, record.fields ? sizeof *extra + text_size : 0);
        if (record.fields)
            *extra = *record.fields;
        if (record.text)
            memcpy(extra + 1, record.text, text_size);
    }
    return time_batch_ok(*batch, fault);
}

static bool take_batch(void *order, void *batch, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    time_order_take(order, batch);
    return true;
}

static void free_batch(void *batch)
{
    time_batch_free(*(struct time_batch **)batch);
}

static bool dump_items(struct dump *dump, const struct time_order *order, size_t chapter, struct fault *fault)
{
    time_cursor_start(&dump->items, order, chapter);
    for (const struct timed_item *item; (item = time_cursor_next(&dump->items));) {
        const union evt_fields *fields = item->has_extra ? timed_extra(item) : NULL;
        struct dumped record = {*item, fields,
                                fields && has_text(item->kind, fields) ? (const char *)(fields + 1) : NULL};
        if (!add_record(dump, &record, fault))
            return false;
    }
    return time_cursor_ok(&dump->items, fault);
}

static bool make_chapter(void *context, size_t number, unsigned worker, struct output *text,
                         struct fault *fault)
{
    struct dumping *dumping = context;
    struct dump *dump = &dumping->workers[worker];
    size_t chapter = dumping->first_shared + number;
    dump->stream.output = text;
    return (dumping->is_by_time ? dump_items(dump, &dumping->order, chapter, fault)
                                : dump_blocks(dump, &dumping->blocks, chapter, fault)) &&
           (!dump->stream.has_begun || write_group(dump, fault));
}

/* One thread writes until the heading and the layout are settled. It goes on alone if rows are to be sorted
 * or counted. */
static bool write_rows(struct dumping *dumping, unsigned jobs, struct output *output, struct fault *fault)
{
    struct dump *first = dumping->workers;
    uint64_t top = first->stream.style.top;
    size_t count =
        dumping->is_by_time ? time_order_chapters(&dumping->order) : block_store_chapters(&dumping->blocks);
    for (;
         dumping->first_shared < count && (top ? first->stream.rows_written < top : !first->stream.has_begun);
         dumping->first_shared++)
        if (!make_chapter(dumping, 0, 0, output, fault))
            return false;
    for (unsigned i = 1; i < jobs; i++)
        dumping->workers[i].stream = first->stream; /* They borrow its layout. */
    struct chapters chapters = {top ? 0 : count - dumping->first_shared, jobs, make_chapter, dumping};
    bool done = chapters_write(&chapters, output, fault);
    first->stream.output = output;
    return done && table_stream_end(&first->stream, &first->table, fault);
}

static bool keep_records(struct dumping *dumping, struct feed *feed, struct fault *fault)
{
    const struct pass by_location = block_store_pass(&dumping->blocks);
    const struct pass by_time = {.needs = PASS_IDENTITIES,
                                 .result = &dumping->order,
                                 .part_size = sizeof(struct time_batch *),
                                 .take_block = add_to_order,
                                 .combine = take_batch,
                                 .free_part = free_batch};
    if (!driver_run(feed, dumping->is_by_time ? &by_time : &by_location, 1, fault))
        return false;
    dump_definitions_make(&dumping->definitions, feed_trace(feed));
    return !dumping->is_by_time ||
           time_order_divide(&dumping->order, feed_trace(feed), CHAPTER_RECORDS, feed_jobs(feed), fault);
}

static void free_dump(struct dump *dump)
{
    block_cursor_free(&dump->blocks);
    time_cursor_free(&dump->items);
    table_free(&dump->table);
    output_discard(&dump->scratch);
    array_free(&dump->chain);
}

bool dump_records(struct feed *feed, const struct table_style *style, struct output *output,
                  struct fault *fault)
{
    unsigned jobs = feed_jobs(feed);
    struct dumping dumping = {.blocks.chapter_records = CHAPTER_RECORDS,
                              .workers = memory_zeroed(jobs, sizeof *dumping.workers)};
    for (struct dump *dump = dumping.workers; dump < dumping.workers + jobs; dump++) {
        *dump = (struct dump){feed_trace(feed), &dumping.definitions, .stream.style = *style};
        table_add_columns(&dump->table, columns, COUNT_OF(columns));
        output_to_memory(&dump->scratch);
    }
    struct dump *first = dumping.workers;
    const char *sort = style->sort;
    dumping.is_by_time = sort && table_find_column(&first->table, sort + (sort[0] == '+')) == 0;
    if (dumping.is_by_time)
        first->stream.style.sort = sort = NULL;

    /* Sorting the table while it is empty refuses an unknown column before all the work. */
    bool done = (!sort || table_sort(&first->table, sort, fault)) && keep_records(&dumping, feed, fault) &&
                write_rows(&dumping, jobs, output, fault);
    table_stream_free(&first->stream);
    for (unsigned i = 0; i < jobs; i++)
        free_dump(&dumping.workers[i]);
    free(dumping.workers);
    dump_definitions_free(&dumping.definitions);
    block_store_free(&dumping.blocks);
    time_order_free(&dumping.order);
    return done;
}
