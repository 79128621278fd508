/* Adds up the records of aggregated profiles by rank and call path, and writes them as rows. */
#include <inttypes.h>
#include <math.h>

#include "formats/caliper/replay.h"

/* A sum of integers stays exact. It becomes a double once a double is added. */
struct sum {
    bool is_present, is_real;
    int64_t whole;
    double real;
};

/* One quantity of one row. */
struct cell {
    uint32_t counter; /* EVT_NONE is time */
    uint32_t next;    /* of the same row, or EVT_NONE */
    struct sum exclusive, inclusive;
};

struct row {
    uint32_t owner, path; /* the owner is twice the rank, plus one on the GPU */
    uint32_t first_cell;
    int64_t calls, order, merged_ranks;
    struct sum rank_min, rank_max;
};

struct totals {
    const struct cali_file *file;
    struct import *import;
    struct cali_records records;
    struct map row_numbers;
    struct map exclusive_counters; /* the quantities that some row has an exclusive value of */
    ARRAY(struct row) rows;
    ARRAY(struct cell) cells;
    int64_t merged_ranks; /* the most in any row */
    uint64_t other_channels, outside, unsummable;
};

static void add(struct sum *sum, struct evt_value value)
{
    sum->is_present = true;
    if (value.type == EVT_REAL) {
        sum->is_real = true;
        sum->real += real_of_bits(value.bits);
    } else {
        sum->whole += value.bits;
    }
}

static struct row *row_of(struct totals *totals, uint32_t owner, uint32_t path)
{
    uint32_t number = map_number(&totals->row_numbers, map_pair(owner, path));
    if (number == totals->rows.count)
        *array_push(&totals->rows) = (struct row){
            .owner = owner, .path = path, .first_cell = EVT_NONE, .calls = EVT_UNKNOWN, .order = number};
    return &totals->rows.items[number];
}

static struct cell *cell_of(struct totals *totals, struct row *row, uint32_t counter)
{
    for (uint32_t i = row->first_cell; i != EVT_NONE; i = totals->cells.items[i].next)
        if (totals->cells.items[i].counter == counter)
            return &totals->cells.items[i];
    struct cell *cell = array_push(&totals->cells);
    *cell = (struct cell){.counter = counter, .next = row->first_cell};
    row->first_cell = (uint32_t)totals->cells.count - 1;
    return cell;
}

static void add_operand(struct totals *totals, uint32_t owner, uint32_t path,
                        const struct cali_operand *operand)
{
    struct row *row = row_of(totals, owner, path);
    int64_t number = operand->value.bits;
    switch (operand->role) {
    case CALI_EXCLUSIVE:
        map_put(&totals->exclusive_counters, operand->counter, 0);
        add(&cell_of(totals, row, operand->counter)->exclusive, operand->value);
        break;
    case CALI_INCLUSIVE:
        add(&cell_of(totals, row, operand->counter)->inclusive, operand->value);
        break;
    case CALI_CALLS:
        row->calls = max_i64(row->calls, 0) + number;
        break;
    case CALI_RANK_MIN:
        add(&row->rank_min, operand->value);
        break;
    case CALI_RANK_MAX:
        add(&row->rank_max, operand->value);
        break;
    case CALI_RANK_COUNT:
        row->merged_ranks = max_i64(row->merged_ranks, number);
        totals->merged_ranks = max_i64(totals->merged_ranks, number);
        break;
    case CALI_ORDER:
        row->order = row->first_cell == EVT_NONE ? number : min_i64(row->order, number);
        break;
    default:
        totals->unsummable += operand->role == CALI_UNSUMMABLE;
    }
}

/* A kernel's time counts twice: as a counter of the path that launched it, and as its own time on the GPU. */
static void add_gpu_time(struct totals *totals, uint32_t owner, uint32_t region,
                         const struct cali_operand *operand)
{
    struct evt_trace *trace = totals->import->trace;
    if (operand->role != CALI_EXCLUSIVE || operand->counter == EVT_NONE)
        return;
    const struct evt_counter *counter = &trace->counters.items[operand->counter];
    double scale = strcmp(counter->unit, "ns") == 0 ? 1 : 1e9,
           nanoseconds = evt_number(operand->value) * scale;
    if (!strstr(counter->name, ".activity.duration") || !(fabs(nanoseconds) < (double)EVT_TIME_LIMIT))
        return;
    struct row *row = row_of(totals, owner, evt_define_path(trace, EVT_NONE, region));
    add(&cell_of(totals, row, EVT_NONE)->exclusive, evt_integer(llround(nanoseconds)));
}

static bool add_record(struct totals *totals, const struct cali_action *action, struct fault *fault)
{
    const struct cali_actions *actions = &totals->records.actions;
    const struct cali_operand *named = cali_operand(actions, action, CALI_RANK);
    int64_t rank = named ? named->value.bits : totals->file->rank;
    if (rank < 0 || rank >= EVT_MAX_RANKS)
        return failf(fault, "%s: %" PRId64 " is not a rank", totals->file->path, rank);
    for (uint32_t i = 0; i < action->operand_count; i++) {
        const struct cali_operand *operand = &actions->operands.items[action->first_operand + i];
        if (action->path != EVT_NONE && !(named && operand->role == CALI_RANK_COUNT))
            add_operand(totals, 2 * (uint32_t)rank, action->path, operand);
        if (action->subject != EVT_NONE)
            add_gpu_time(totals, 2 * (uint32_t)rank + 1, action->subject, operand);
    }
    totals->outside += action->path == EVT_NONE;
    return true;
}

static bool add_records(struct totals *totals, struct fault *fault)
{
    for (size_t i = 0; i < totals->file->untimed.count; i++) {
        cali_records_start(&totals->records, totals->file->untimed.items[i]);
        for (const struct cali_action *action; (action = cali_records_next(&totals->records));) {
            if (action->verb != CALI_ADD_TOTALS)
                totals->other_channels++;
            else if (!add_record(totals, action, fault))
                return false;
        }
    }
    return fault_forward(fault, &totals->records.fault);
}

static int64_t bits_of(const struct sum *sum, bool as_real)
{
    return as_real ? bits_of_real(sum->real + (double)sum->whole) : sum->whole;
}

/* Where a profile keeps its ranks apart, Caliper's inclusive column still adds up the callees of all ranks.
 * The inclusive values then follow from the exclusive ones alone. */
static bool is_inclusive_valid(const struct totals *totals, const struct cell *cell)
{
    return totals->merged_ranks > 0 || map_get(&totals->exclusive_counters, cell->counter) == MAP_ABSENT;
}

static struct evt_row_value value_of(const struct totals *totals, const struct row *row,
                                     const struct cell *cell)
{
    bool has_inclusive = cell->inclusive.is_present && is_inclusive_valid(totals, cell);
    bool as_real = cell->inclusive.is_real || cell->exclusive.is_real;
    bool has_range = cell->counter == EVT_NONE && row->rank_min.is_present && row->rank_max.is_present;
    return (struct evt_row_value){
        .present = (has_inclusive ? EVT_HAS_INCLUSIVE : 0) |
                   (cell->exclusive.is_present ? EVT_HAS_EXCLUSIVE : 0) |
                   (has_range ? EVT_HAS_RANK_RANGE : 0),
        .type = as_real ? EVT_REAL : EVT_INTEGER,
        .inclusive = has_inclusive ? bits_of(&cell->inclusive, as_real) : 0,
        .exclusive = bits_of(&cell->exclusive, as_real),
        .rank_min = has_range ? row->rank_min.whole : 0,
        .rank_max = has_range ? row->rank_max.whole : 0,
    };
}

static void write_row(const struct totals *totals, const struct row *row, struct evt_track *track)
{
    evt_add(track, 0, EVT_ROW, row->path)->row = (struct evt_row){
        .form = EVT_ROW_PATH,
        .calls = row->calls,
        .child_calls = EVT_UNKNOWN,
        .repaired_calls = EVT_UNKNOWN,
        .min_visit = EVT_UNKNOWN,
        .max_visit = EVT_UNKNOWN,
        .first_visit = row->order,
        .merged_ranks = totals->merged_ranks > 1 ? row->merged_ranks : 0,
    };
    for (uint32_t i = row->first_cell; i != EVT_NONE; i = totals->cells.items[i].next) {
        const struct cell *cell = &totals->cells.items[i];
        evt_add(track, 0, EVT_ROW_VALUE, cell->counter)->row_value = value_of(totals, row, cell);
    }
}

static void write_owner(const struct totals *totals, const struct row *rows, size_t count)
{
    bool on_gpu = rows->owner % 2;
    struct evt_location location = {.kind = on_gpu ? EVT_GPU_STREAM : EVT_THREAD,
                                    .rank = rows->owner / 2,
                                    .thread = on_gpu,
                                    .name = on_gpu                     ? "GPU"
                                            : totals->merged_ranks > 1 ? "all ranks"
                                                                       : "all threads"};
    struct evt_track track;
    evt_track_open(&track, totals->import->writer, evt_define_location(totals->import->trace, &location));
    for (size_t i = 0; i < count; i++)
        write_row(totals, &rows[i], &track);
    evt_track_close(&track);
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    if (a->owner != b->owner)
        return COMPARE(a->owner, b->owner);
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->first_cell, b->first_cell);
}

static bool write_owners(struct totals *totals, struct fault *fault)
{
    array_sort(&totals->rows, compare_rows);
    const struct row *rows = totals->rows.items;
    for (size_t first = 0, end = 0; first < totals->rows.count; first = end) {
        if (totals->merged_ranks <= 1 &&
            !import_claim_rank(totals->import, rows[first].owner / 2, 0, totals->file->path, fault))
            return false;
        while (end < totals->rows.count && rows[end].owner == rows[first].owner)
            end++;
        write_owner(totals, &rows[first], end - first);
    }
    return true;
}

static void finish(struct totals *totals)
{
    struct import *import = totals->import;
    import_note(import, EVT_NONE, EVT_DROPPED, "records of other channels than the region profile",
                totals->other_channels);
    import_note(import, EVT_NONE, EVT_DROPPED, "minima, maxima and means that do not add up",
                totals->unsummable);
    import_note(import, EVT_NONE, EVT_REMARK, "records of time outside all regions left out",
                totals->outside);
    cali_records_close(&totals->records);
    map_free(&totals->row_numbers);
    map_free(&totals->exclusive_counters);
    array_free(&totals->rows);
    array_free(&totals->cells);
}

bool cali_replay_totals(const struct cali_file *files, size_t count, struct import *import,
                        struct fault *fault)
{
    bool ok = true;
    bool has_rows = false;
    evt_set_flags(import->trace, EVT_PROFILE);
    for (size_t i = 0; ok && i < count; i++) {
        struct totals totals = {.file = &files[i], .import = import};
        ok =
            cali_records_open(&totals.records, &files[i], fault) && add_records(&totals, fault) &&
            (count == 1 || totals.merged_ranks <= 1 ||
             failf(fault, "%s already sums all ranks of a run; give it alone, and compare runs with evt-diff",
                   files[i].path)) &&
            write_owners(&totals, fault);
        has_rows |= totals.rows.count > 0;
        finish(&totals);
    }
    ok = ok && (has_rows || import->trace->flags & EVT_PARTIAL ||
                failf(fault,
                      "%s: no record has a time offset or lies in a nested region; record with "
                      "CALI_CONFIG=event-trace or runtime-profile",
                      files->path));
    return ok;
}
