/* Reads the CSV of the Python library pipit. It has a row for each event, and both rows and columns may come
 * in any order.
 *
 *     Timestamp (ns),Event Type,Name,Thread,Process,Attributes,PAPI_TOT_CYC
 *     40288.3,Enter,MPI_Send,0,1,,1200
 *     40390.1,Instant,MpiSend,0,1,"{'receiver': 0, 'msg_tag': 10, 'msg_length': 16384}",
 *
 * Rows are only sorted here. Pairing enters with leaves is the matcher's work. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text/text.h"
#include "formats/common/import/unrecorded.h"
#include "formats/csv/pipit.h"

/* A process or thread that is named in words gets a number from here on. */
#define FIRST_NAMED_ID (INT64_C(1) << 62)

/* If the first time is more than a day, the clock counts from a boot. If it is more than 30 years, the clock
 * counts from 1970. */
#define LONGEST_LEAD_NS (INT64_C(86400) * 1000000000)
#define EARLIEST_EPOCH_NS (LONGEST_LEAD_NS * 365 * 30)

/* Process numbers below this, or below a few times their count, are ranks. Larger ones are the system's ids.
 */
enum { LOW_PROCESS_LIMIT = 1024, MOST_RANKS_PER_PROCESS = 4 };

static bool is_header(const struct rows *rows)
{
    return rows_column(rows, "timestamp") != NO_COLUMN && rows_column(rows, "eventtype") != NO_COLUMN &&
           rows_column(rows, "name") != NO_COLUMN;
}

/* Recognises the index of pandas, and the columns that pipit computes from the others. */
static bool is_derived(const char *title)
{
    return !*title || *title == '_' || text_starts_with(title, "Unnamed: ") || text_equals(title, "index") ||
           text_ends_with(title, ".inc") || text_ends_with(title, ".exc");
}

enum { MOST_TITLES = 7 };

/* The titles that a column goes by, the most telling first. */
static const char *const titles[PIPIT_COLUMN_COUNT][MOST_TITLES] = {
    [PIPIT_TYPE] = {"eventtype"},
    [PIPIT_NAME] = {"name"},
    [PIPIT_PROCESS] = {"rank", "mpirank", "rankid", "process", "processid", "pid", "pe"},
    [PIPIT_THREAD] = {"thread", "threadid", "tid"},
    [PIPIT_GPU] = {"gpuid", "gpu", "deviceid", "device"},
    [PIPIT_STREAM] = {"streamid", "stream"},
    [PIPIT_ATTRIBUTES] = {"attributes"},
};

static size_t find_column(const struct rows *rows, enum pipit_column which)
{
    size_t column = NO_COLUMN;
    for (size_t i = 0; i < MOST_TITLES && titles[which][i] && column == NO_COLUMN; i++)
        column = rows_column(rows, titles[which][i]);
    bool is_measurement =
        column != NO_COLUMN && which == PIPIT_GPU && strpbrk(rows_cell(rows, column).text, "([");
    return is_measurement ? NO_COLUMN : column; /* such as "GPU (%)" */
}

/* A further column of ids for processes, threads or streams must not be taken for a measurement. */
static bool holds_ids(const char *title)
{
    for (enum pipit_column which = PIPIT_PROCESS; which <= PIPIT_STREAM; which++)
        for (size_t i = 0; i < MOST_TITLES && titles[which][i]; i++)
            if (cell_is_named(title, titles[which][i]) && !strpbrk(title, "(["))
                return true;
    return false;
}

static bool take_columns(void *context, struct rows *rows, struct fault *fault)
{
    struct pipit *pipit = context;
    struct pipit_columns *columns = &pipit->columns;
    if (!rows_time_column(rows, "timestamp", &columns->time, fault))
        return false;
    for (enum pipit_column i = 0; i < PIPIT_COLUMN_COUNT; i++)
        columns->of[i] = find_column(rows, i);
    columns->extras.count = 0;
    for (size_t column = 0; column < rows->header.count; column++) {
        const char *title = rows->header.items[column];
        bool is_taken = column == columns->time.column || is_derived(title) || holds_ids(title);
        for (size_t i = 0; i < PIPIT_COLUMN_COUNT; i++)
            is_taken |= columns->of[i] == column;
        if (!is_taken && (cell_is_named(title, "timestamp") || cell_is_named(title, "name")))
            return fail_at_line(fault, rows->name, rows->line, "a second column is named '%s'", title);
        if (!is_taken)
            *array_push(&columns->extras) = (struct extra_column){column, EVT_NONE, EVT_NONE};
    }
    return true;
}

static bool read_kind(const struct rows *rows, size_t column, enum evt_kind *kind, struct fault *fault)
{
    static const struct {
        const char *name;
        enum evt_kind kind;
    } kinds[] = {{"enter", EVT_ENTER},
                 {"leave", EVT_LEAVE},
                 {"instant", EVT_INSTANT},
                 {"loopenter", EVT_ENTER},
                 {"loopleave", EVT_LEAVE}};
    const char *text = rows_cell(rows, column).text;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (cell_is_named(text, kinds[i].name)) {
            *kind = kinds[i].kind;
            return true;
        }
    }
    return rows_refuse(rows, column, "Enter, Leave or Instant", fault);
}

static inline int64_t read_id(struct pipit *pipit, const struct rows *rows, enum pipit_column which,
                              int64_t otherwise)
{
    size_t column = pipit->columns.of[which];
    struct cell cell = rows_cell(rows, column);
    int64_t id;
    if (cell_is_null(cell))
        return otherwise;
    if (rows_try_number(rows, column, 0, &id) && id < FIRST_NAMED_ID)
        return id;
    return FIRST_NAMED_ID + interner_add(&pipit->named_ids, cell.text, cell.size);
}

static bool claim_process(struct pipit *pipit, const struct rows *rows, int64_t process, struct fault *fault)
{
    uint32_t owner = location_slots_claim(&pipit->slots, process, pipit->file);
    return owner == pipit->file || fail_at_line(fault, rows->name, rows->line, "%s holds this process too",
                                                pipit->import->paths[owner]);
}

/* Without a Process column each file is a process. */
static bool read_slot(struct pipit *pipit, const struct rows *rows, uint32_t *slot, struct fault *fault)
{
    struct location_key key = {.process = read_id(pipit, rows, PIPIT_PROCESS, INT64_MIN),
                               .thread = read_id(pipit, rows, PIPIT_STREAM, INT64_MIN)};
    if (key.process == INT64_MIN && pipit->columns.of[PIPIT_PROCESS] != NO_COLUMN)
        return rows_refuse(rows, pipit->columns.of[PIPIT_PROCESS], "a process", fault);
    key.process = key.process == INT64_MIN ? pipit->file : key.process;
    if (key.thread == INT64_MIN) {
        key.thread = read_id(pipit, rows, PIPIT_THREAD, 0);
    } else {
        key.kind = EVT_GPU_STREAM;
        key.device = read_id(pipit, rows, PIPIT_GPU, 0);
    }
    *slot = location_slots_find(&pipit->slots, &key);
    return claim_process(pipit, rows, key.process, fault);
}

/* pipit takes a metric's value at the enter from that at the leave, so they are running totals. */
static void add_counters(struct pipit *pipit, const struct rows *rows, const struct pipit_event *event)
{
    for (size_t i = 0; i < pipit->columns.extras.count; i++) {
        struct extra_column *extra = &pipit->columns.extras.items[i];
        struct evt_value value;
        extra->holds_number = rows_try_value(rows, extra->column, &value);
        if (!extra->holds_number)
            continue;
        struct evt_counter counter = {
            .name = rows->header.items[extra->column], .mode = EVT_TOTAL, .at_calls = true};
        if (extra->counter == EVT_NONE)
            extra->counter = evt_define_counter(pipit->import->trace, &counter);
        timeline_point(pipit->timeline, event->slot, event->time, EVT_COUNTER, extra->counter)->value = value;
    }
}

static void add_texts(struct pipit *pipit, const struct rows *rows)
{
    for (size_t i = 0; i < pipit->columns.extras.count; i++) {
        struct extra_column *extra = &pipit->columns.extras.items[i];
        struct cell cell = rows_cell(rows, extra->column);
        if (extra->holds_number || cell_is_null(cell))
            continue;
        if (extra->name == EVT_NONE)
            extra->name = evt_define_name(pipit->import->trace, rows->header.items[extra->column]);
        timeline_text(pipit->timeline, extra->name, EVT_TEXT, cell.text, cell.size);
    }
}

static void add_event(struct pipit *pipit, const struct rows *rows, const struct pipit_event *event)
{
    add_counters(pipit, rows, event);
    if (event->kind == EVT_INSTANT && pipit_add_message(pipit, event))
        return;
    bool is_gpu = location_slots_key(&pipit->slots, event->slot)->kind == EVT_GPU_STREAM;
    uint32_t region =
        region_cache_find(is_gpu ? &pipit->kernels : &pipit->regions, event->name.text, event->name.size);
    if (UNLIKELY(region >= pipit->roles.of.count))
        roles_update(&pipit->roles, pipit->import->trace);
    if (event->kind == EVT_LEAVE && pipit->roles.of.items[region] & ROLE_TAKES_PROBED)
        timeline_point(pipit->timeline, event->slot, event->time, EVT_POST, EVT_NONE)->request.id =
            UNRECORDED_RECEIVE_REQUEST;
    timeline_point(pipit->timeline, event->slot, event->time, event->kind, region);
    if (event->kind != EVT_LEAVE) {
        add_texts(pipit, rows);
        pipit_add_attributes(pipit, event);
    }
}

static bool take_row(void *context, struct rows *rows, struct fault *fault)
{
    struct pipit *pipit = context;
    const struct pipit_columns *columns = &pipit->columns;
    struct pipit_event event = {.name = rows_cell(rows, columns->of[PIPIT_NAME]),
                                .attributes = rows_cell(rows, columns->of[PIPIT_ATTRIBUTES])};
    if (!rows_time(rows, columns->time, &event.time, fault) ||
        !read_kind(rows, columns->of[PIPIT_TYPE], &event.kind, fault) ||
        !read_slot(pipit, rows, &event.slot, fault))
        return false;
    add_event(pipit, rows, &event);
    return true;
}

/* Messages name their peers by the numbers of processes, so in a trace with messages those numbers must be
 * kept. */
static bool processes_are_ranks(const struct pipit *pipit)
{
    size_t limit = max_size(LOW_PROCESS_LIMIT, MOST_RANKS_PER_PROCESS * pipit->slots.input_of.count);
    limit = pipit->communicator_names.keys.count ? EVT_MAX_RANKS : min_size(limit, EVT_MAX_RANKS);
    for (size_t slot = 0; slot < pipit->slots.keys.keys.count; slot++)
        if ((uint64_t)location_slots_key(&pipit->slots, slot)->process >= limit)
            return false;
    return true;
}

static void name_id(const struct pipit *pipit, const char *noun, int64_t id, char *name, size_t size)
{
    if (id >= FIRST_NAMED_ID)
        snprintf(name, size, "%s", pipit->named_ids.keys.items[id - FIRST_NAMED_ID].bytes);
    else
        snprintf(name, size, "%s %" PRId64, noun, id);
}

static void describe(void *context, const struct location_key *key, struct location_description *description)
{
    struct pipit *pipit = context;
    description->rank =
        pipit->keeps_ranks ? (uint32_t)key->process : map_number(&pipit->rank_of, (uint64_t)key->process);
    description->is_main = !pipit->keeps_ranks && key->kind == EVT_THREAD && key->thread == key->process;
    name_id(pipit, "process", key->process, description->process, sizeof description->process);
    name_id(pipit, key->kind == EVT_THREAD ? "thread" : "stream", key->thread, description->name,
            sizeof description->name);
}

/* In a single table, a rank without rows is no sign of a lost file. */
static bool claim_ranks(const struct pipit *pipit, struct fault *fault)
{
    const struct map *inputs = &pipit->slots.input_of;
    for (size_t i = 0; pipit->keeps_ranks && pipit->import->path_count > 1 && i < inputs->capacity; i++)
        if (inputs->slots[i].value != MAP_ABSENT &&
            !import_claim_rank(pipit->import, (uint32_t)inputs->slots[i].key, 0,
                               pipit->import->paths[inputs->slots[i].value], fault))
            return false;
    return true;
}

static bool write_events(struct pipit *pipit, struct fault *fault)
{
    int64_t start = timeline_start(pipit->timeline);
    int64_t origin = start != INT64_MAX && start > LONGEST_LEAD_NS ? start : 0;
    if (origin > EARLIEST_EPOCH_NS)
        import_set_epoch(pipit->import, origin);
    pipit->keeps_ranks = processes_are_ranks(pipit);
    if (!pipit->keeps_ranks && pipit->members.count == 0)
        evt_set_flags(pipit->import->trace, EVT_UNRELATED_RANKS);
    pipit_resolve_peers(pipit);
    return claim_ranks(pipit, fault) && location_slots_write(&pipit->slots, describe, pipit, pipit->import,
                                                             pipit->timeline, origin, fault);
}

static bool read_files(struct import *import, struct fault *fault)
{
    static const struct rows_reader reader = {is_header, "the columns Timestamp (ns), Event Type and Name",
                                              take_columns, take_row};
    struct pipit pipit = {.import = import,
                          .timeline = timeline_new(import),
                          .regions = {.import = import},
                          .kernels = {.import = import, .category = EVT_CLASS_GPU_KERNEL}};
    bool done = true;
    for (; done && pipit.file < import->path_count; pipit.file++)
        done = rows_read(import, import->paths[pipit.file], &reader, &pipit, fault);
    done = done && write_events(&pipit, fault);
    timeline_free(pipit.timeline);
    location_slots_free(&pipit.slots);
    region_cache_free(&pipit.regions);
    region_cache_free(&pipit.kernels);
    array_free(&pipit.columns.extras);
    interner_free(&pipit.named_ids);
    map_free(&pipit.rank_of);
    roles_free(&pipit.roles);
    interner_free(&pipit.communicator_names);
    array_free(&pipit.communicators);
    for (size_t i = 0; i < pipit.members.count; i++)
        pipit_members_free(&pipit.members.items[i]);
    array_free(&pipit.members);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    return rows_probe(candidate, is_header) ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_csv = {
    .name = "csv",
    .summary = "pipit's CSV of enters, leaves and instants",
    .probe = probe,
    .read = read_files,
};
