#include "analysis/metrics/io.h"

#include "engine/call_stack.h"

struct io_walk {
    const struct evt_trace *trace;
    unsigned keys;
    enum view_by by;
    struct io_summary *summary;
    struct call_tree tree;
    struct call_stacks stacks;
    struct map subject_numbers, row_numbers;
};

static struct io_row *row_for(struct io_walk *walk, const struct evt_block *block, size_t index)
{
    const struct evt_trace *trace = walk->trace;
    struct io_row row = {.place = place_of(trace, walk->by, block->location), .region = "", .file = ""};
    uint32_t region = EVT_NONE, file = EVT_NONE;
    if (walk->keys & IO_BY_REGION) {
        uint32_t node =
            call_stack_node_at(call_stack_of(&walk->stacks, block), block, index, &walk->tree, trace);
        node = call_tree_own_code(&walk->tree, trace, node);
        region = node < TREE_ROOTS ? EVT_NONE : walk->tree.nodes.items[node].row;
        row.region = call_tree_node_name(&walk->tree, trace, node);
    }
    if (walk->keys & IO_BY_FILE) {
        file = block->records.items[index].subject;
        file = file != EVT_NONE && *trace->names.items[file] ? file : EVT_NONE;
        row.file = file == EVT_NONE ? "(unknown)" : trace->names.items[file];
    }
    uint32_t subject = map_number(&walk->subject_numbers, map_pair(region, file));
    uint32_t number = map_number(&walk->row_numbers, map_pair(row.place.id, subject));
    if (number == walk->summary->rows.count)
        *array_push(&walk->summary->rows) = row;
    return &walk->summary->rows.items[number];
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

bool io_summary_of(struct feed *feed, unsigned keys, enum view_by by, struct io_summary *summary,
                   struct fault *fault)
{
    struct io_walk walk = {feed_trace(feed), keys, by, summary};
    const struct evt_block *block;
    while (feed_next(feed, &block)) {
        for (size_t i = 0; i < block->details.count; i++)
            if (evt_owner(block, i)->kind == EVT_IO)
                add_operation(row_for(&walk, block, block->owners.items[i]), &block->details.items[i].io);
        call_stack_end_block(call_stack_of(&walk.stacks, block), block);
    }
    array_sort(&summary->rows, compare_rows);
    call_tree_free(&walk.tree);
    call_stacks_free(&walk.stacks);
    map_free(&walk.subject_numbers);
    map_free(&walk.row_numbers);
    return feed_ok(feed, fault);
}
