#include "analysis/metrics/io.h"

#include "engine/call_site.h"
#include "engine/open_calls.h"

/* A call's tag names the innermost call around it that is in the program's own code. The tag is that call's
 * row plus FIRST_ROW. */
enum { NO_OWN_CODE = 1, FIRST_ROW };

static uint32_t tag_own_code(void *unused, const struct visit *visit, uint32_t outer, const struct call *call)
{
    (void)unused;
    uint32_t row = visit->trace->row_of.items[call->region];
    enum evt_class category = visit->trace->rows.items[row].category;
    bool is_own = category == EVT_CLASS_USER || category == EVT_CLASS_OPENMP_WORK;
    return is_own ? FIRST_ROW + row : outer ? outer : NO_OWN_CODE;
}

/* Returns the row of that call. If there is no such call it returns the innermost call's row, and outside any
 * call EVT_NONE. */
static uint32_t asking_row(const struct visit *visit, uint32_t call)
{
    uint32_t region = visit->calls->calls[call].region, tag = lazy_tag_of(visit, call, tag_own_code, NULL);
    if (tag >= FIRST_ROW)
        return tag - FIRST_ROW;
    return region == EVT_NONE ? EVT_NONE : visit->trace->row_of.items[region];
}

static struct io_row *row_for(const struct visit *visit, size_t detail)
{
    const struct io_summary *summary = visit->result;
    const struct evt_trace *trace = visit->trace;
    struct place place = place_of(trace, summary->by, visit->block->location);
    uint32_t region =
        summary->keys & IO_BY_REGION ? asking_row(visit, visit->calls->inside[detail]) : EVT_NONE;
    uint32_t file = summary->keys & IO_BY_FILE ? evt_owner(visit->block, detail)->subject : EVT_NONE;
    if (file != EVT_NONE && !*trace->names.items[file])
        file = EVT_NONE;
    struct io_row *row = keyed_row(visit->part, (struct row_key){place.id, region, file}, sizeof *row);
    row->place = place;
    row->region = region == EVT_NONE ? OUTSIDE_CALLS : trace->rows.items[region].name;
    row->file = file == EVT_NONE ? "(unknown)" : trace->names.items[file];
    return row;
}

static void add_operation(struct io_row *row, const struct evt_io *io)
{
    enum io_direction direction = io->operation == EVT_READ    ? IO_READING
                                  : io->operation == EVT_WRITE ? IO_WRITING
                                                               : IO_OTHER;
    struct io_total *total = &row->totals[direction];
    int64_t time = max_i64(io->duration, 0);
    total->count++;
    total->time += time;
    if (io->bytes >= 0) {
        total->sized_count++;
        total->sized_time += time;
        total->bytes += io->bytes;
    }
}

static int64_t bytes_moved(const struct io_row *row)
{
    return row->totals[IO_READING].bytes + row->totals[IO_WRITING].bytes;
}

static int compare_rows(const void *left, const void *right)
{
    const struct io_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(bytes_moved(b), bytes_moved(a));
    if (!order)
        order = strcmp(a->region, b->region);
    return order ? order : strcmp(a->file, b->file);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    lazy_tags_prepare(visit, tag_own_code, NULL);
    for (size_t i = 0; i < visit->block->details.count; i++)
        if (evt_owner(visit->block, i)->kind == EVT_IO)
            add_operation(row_for(visit, i), &visit->block->details.items[i].io);
    return true;
}

static void add_row(void *row, const void *other)
{
    for (size_t direction = 0; direction < IO_DIRECTION_COUNT; direction++) {
        struct io_total *total = &((struct io_row *)row)->totals[direction];
        const struct io_total *part = &((const struct io_row *)other)->totals[direction];
        total->count += part->count;
        total->time += part->time;
        total->sized_count += part->sized_count;
        total->sized_time += part->sized_time;
        total->bytes += part->bytes;
    }
}

static bool add_part(void *summary, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_fold(&((struct io_summary *)summary)->rows, part, add_row);
    return true;
}

static bool finish(void *summary, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_sort(&((struct io_summary *)summary)->rows, compare_rows);
    return true;
}

struct pass io_pass(struct io_summary *summary)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = summary,
                         .part_size = sizeof(struct keyed_rows),
                         .take_block = take_block,
                         .combine = add_part,
                         .finish = finish,
                         .free_part = keyed_rows_free};
}

void io_summary_free(void *summary)
{
    keyed_rows_free(&((struct io_summary *)summary)->rows);
}
