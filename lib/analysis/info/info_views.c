#include "analysis/info/info_views.h"

#include "analysis/info/census.h"
#include "base/text/text.h"

/* Machines get the plain value, and people its readable form. */
static void add_number(struct table *table, const char *section, const char *key, int64_t value,
                       const char *readable)
{
    table_text(table, section);
    table_text(table, key);
    table_integer(table, value);
    table_text(table, readable ? readable : text_count(value).text);
}

static void add_count(struct table *table, const char *section, const char *key, uint64_t count)
{
    if (count)
        add_number(table, section, key, (int64_t)count, NULL);
}

static void add_text(struct table *table, const char *section, const char *key, const char *text)
{
    table_text(table, section);
    table_text(table, key);
    table_text(table, text);
    table_text(table, text);
}

static void describe_stream(struct table *table, const struct feed *feed)
{
    struct evt_reader_totals totals = evt_reader_totals(feed_reader(feed));
    uint32_t flags = feed_trace(feed)->flags;
    add_number(table, "stream", "version", totals.version, NULL);
    add_number(table, "stream", "bytes", (int64_t)totals.bytes, text_bytes((double)totals.bytes).text);
    add_number(table, "stream", "records", (int64_t)totals.records, NULL);
    add_text(table, "stream", "holds", flags & EVT_PROFILE ? "profile" : "timeline");
    add_text(table, "stream", "compressed", totals.compressed_blocks ? "yes" : "no");
    add_text(table, "stream", "matched", flags & EVT_MATCHED ? "yes" : "no");
    add_text(table, "stream", "messages numbered", flags & (EVT_MATCHED | EVT_NUMBERED) ? "yes" : "no");
    add_text(table, "stream", "partial", flags & EVT_PARTIAL ? "yes" : "no");
}

static void describe_time(struct table *table, const struct evt_trace *trace)
{
    if (trace->flags & EVT_PROFILE)
        return;
    struct evt_span span = trace->span;
    add_number(table, "time", "start", span.start, text_duration((double)span.start).text);
    add_number(table, "time", "end", span.end, text_duration((double)span.end).text);
    add_text(table, "time", "common clock", trace->flags & EVT_UNALIGNED ? "no" : "yes");
}

static void describe_definitions(struct table *table, const struct evt_trace *trace)
{
    static const char *const kinds[EVT_LOCATION_KIND_COUNT + 1] = {"threads", "gpu streams", "metric sources",
                                                                   "lanes"};
    uint64_t counts[COUNT_OF(kinds)] = {0};
    for (size_t i = 0; i < trace->locations.count; i++)
        counts[trace->locations.items[i].lane ? EVT_LOCATION_KIND_COUNT : trace->locations.items[i].kind]++;
    size_t ranks;
    free(evt_ranks(trace, &ranks));
    add_number(table, "defined", "ranks", (int64_t)ranks, NULL);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_count(table, "defined", kinds[i], counts[i]);
    add_count(table, "defined", "regions", trace->rows.count);
    add_count(table, "defined", "counters", trace->counters.count);
    add_count(table, "defined", "communicators", trace->communicators.count);
}

static void describe_history(struct table *table, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->stages.count; i++)
        add_text(table, "stage", text_count((int64_t)i + 1).text, trace->stages.items[i]);
    struct evt_note *notes = evt_sorted_notes(trace);
    for (size_t i = 0; i < trace->notes.count; i++)
        add_count(table, evt_note_kind_names[notes[i].kind], notes[i].what,
                  notes[i].inherited + notes[i].own);
    free(notes);
}

static bool list_summary(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct census *census = run->result;
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {{"section", COLUMN_TEXT},
                                            {"key", COLUMN_TEXT, COLUMN_STAYS | COLUMN_WHOLE},
                                            {"value", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
                                            {"value", COLUMN_TEXT, COLUMN_TEXT_ONLY | COLUMN_WHOLE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    describe_stream(table, run->feed);
    describe_time(table, trace);
    describe_definitions(table, trace);
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        add_count(table, "records", evt_kinds[kind].name, census->kinds[kind]);
    describe_history(table, trace);
    return true;
}

static bool list_locations(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct census *census = run->result;
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {{"rank", COLUMN_ID},
                                            {"thread", COLUMN_ID},
                                            {"lane", COLUMN_ID, COLUMN_SPARSE},
                                            {"kind", COLUMN_TEXT},
                                            {"records", COLUMN_COUNT},
                                            {"start_ns", COLUMN_MOMENT},
                                            {"end_ns", COLUMN_MOMENT},
                                            {"host", COLUMN_TEXT, COLUMN_SPARSE},
                                            {"process", COLUMN_TEXT, COLUMN_SPARSE},
                                            {"name", COLUMN_TEXT, COLUMN_SPARSE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    uint32_t *ids = evt_sorted_locations(trace);
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[ids[i]];
        const struct location_census *counted = &census->locations.items[ids[i]];
        bool has_times = counted->records && !(trace->flags & EVT_PROFILE);
        table_integer(table, location->rank);
        table_integer(table, location->thread);
        table_integer(table, location->lane);
        table_text(table, evt_location_kind_names[location->kind]);
        table_integer(table, (int64_t)counted->records);
        table_integer_if(table, has_times, counted->span.start);
        table_integer_if(table, has_times, counted->span.end);
        table_text(table, location->host);
        table_text(table, location->process);
        table_text(table, location->name);
    }
    free(ids);
    return true;
}

/* Ids can depend on the order of blocks, so the rows are sorted by all their columns from left to right. */
static bool sort_definitions(struct table *table, struct fault *fault)
{
    if (table_row_count(table) == 0)
        table_remark(table, "the trace has no definitions of this kind");
    for (size_t column = table->columns.count; column-- > 0;)
        if (!table_sort(table, table->columns.items[column].name, fault))
            return false;
    return true;
}

static bool list_regions(struct view_run *run, struct fault *fault)
{
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {{"region", COLUMN_TEXT},
                                            {"class", COLUMN_TEXT},
                                            {"group", COLUMN_TEXT, COLUMN_SPARSE},
                                            {"file", COLUMN_TEXT, COLUMN_SPARSE},
                                            {"line", COLUMN_ID, COLUMN_SPARSE},
                                            {"module", COLUMN_TEXT, COLUMN_SPARSE},
                                            {"site", COLUMN_TEXT, COLUMN_SPARSE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->regions.count; i++) {
        const struct evt_region *region = &trace->regions.items[i];
        table_text(table, region->name);
        table_text(table, evt_class_names[region->category]);
        table_text(table, region->group);
        table_text(table, region->file);
        table_integer_if(table, region->line, region->line);
        table_text(table, region->module);
        table_text(table, region->site);
    }
    return sort_definitions(table, fault);
}

static bool list_counters(struct view_run *run, struct fault *fault)
{
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {{"counter", COLUMN_TEXT},
                                            {"unit", COLUMN_TEXT},
                                            {"mode", COLUMN_TEXT},
                                            {"at_calls", COLUMN_TEXT},
                                            {"scope", COLUMN_TEXT, COLUMN_SPARSE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->counters.count; i++) {
        const struct evt_counter *counter = &trace->counters.items[i];
        table_text(table, counter->name);
        table_text(table, counter->unit);
        table_text(table, evt_counter_mode_names[counter->mode]);
        table_text(table, counter->at_calls ? "yes" : "no");
        table_text(table, counter->scope);
    }
    return sort_definitions(table, fault);
}

static bool list_communicators(struct view_run *run, struct fault *fault)
{
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {{"communicator", COLUMN_TEXT},
                                            {"identity", COLUMN_ID},
                                            {"size", COLUMN_COUNT},
                                            {"members", COLUMN_LIST}};
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->communicators.count; i++) {
        const struct evt_communicator *communicator = &trace->communicators.items[i];
        table_text(table, communicator->name);
        table_integer(table, communicator->identity);
        table_integer_if(table, communicator->size, communicator->size);
        table_list(table, communicator->members, communicator->size);
    }
    return sort_definitions(table, fault);
}

static bool list_metadata(struct view_run *run, struct fault *fault)
{
    const struct evt_trace *trace = run->trace;
    struct table *table = run->table;
    static const struct column columns[] = {
        {"rank", COLUMN_ID}, {"key", COLUMN_TEXT}, {"value", COLUMN_TEXT, COLUMN_WHOLE}};
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < trace->metadata.count; i++) {
        const struct evt_metadata *metadata = &trace->metadata.items[i];
        table_integer_if(table, metadata->rank != EVT_NONE, metadata->rank);
        table_text(table, metadata->key);
        table_text(table, metadata->value);
    }
    return sort_definitions(table, fault);
}

/* Every view reads all blocks, since evt-info also proves that the stream is whole. */
static bool plan_census(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(run, census_pass(view_keep(run, sizeof(struct census), census_free)));
}

const struct view info_views[] = {
    {"summary", "size, time span, counts of records, provenance, repairs", 0, "", plan_census, list_summary},
    {"locations", "every thread, GPU stream, metric source and lane", 0, "", plan_census, list_locations},
    {"regions", "every region, with its class and source", 0, "", plan_census, list_regions},
    {"counters", "every counter, with its unit and mode", 0, "", plan_census, list_counters},
    {"communicators", "every communicator, with its members", 0, "", plan_census, list_communicators},
    {"metadata", "what the source says about the run", 0, "", plan_census, list_metadata},
    {0},
};
