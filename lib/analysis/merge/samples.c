#include "analysis/merge/samples.h"

#include "base/hash.h"

/* This limit is in nanoseconds. A shorter stretch is mostly the recorder's own time, and dividing it would
 * multiply the records of a polling loop. */
enum { SHORTEST_STRETCH = 2000 };

struct sampled_thread {
    ARRAY(uint32_t) open_regions; /* the recorded calls, outermost first */
    bool has_begun, is_in_gap;
    struct evt_record before; /* the record with which the stretch began */
    bool has_sample;          /* this stretch has a sample, and the next three members describe the latest */
    uint32_t node;
    int64_t time, period;
    struct map nodes_by_kind;
};

/* Leaves the functions of one path and enters those of another, except for the functions that they share. */
static void change_path(struct sample_divider *divider, int64_t time, uint32_t from, uint32_t to)
{
    const struct tree_node *nodes = divider->paths.nodes.items;
    while (from != to) {
        if (nodes[from].depth >= nodes[to].depth) {
            evt_block_add_bare(&divider->output, time, EVT_LEAVE, nodes[from].region);
            from = nodes[from].parent;
        } else {
            *array_push(&divider->entering) = nodes[to].region;
            to = nodes[to].parent;
        }
    }
    while (divider->entering.count)
        evt_block_add_bare(&divider->output, time, EVT_ENTER,
                           divider->entering.items[--divider->entering.count]);
}

static bool is_computing(const struct sample_divider *divider, const struct sampled_thread *thread)
{
    size_t depth = thread->open_regions.count;
    return !thread->is_in_gap &&
           (depth == 0 || divider->is_computation.items[thread->open_regions.items[depth - 1]]);
}

/* The time between two samples is divided in proportion to their periods, since a sleeping thread is sampled
 * less often. */
static void take_sample(struct sample_divider *divider, struct sampled_thread *thread,
                        const struct evt_record *sample, int64_t period)
{
    if (!is_computing(divider, thread) || period <= 0)
        return;
    if (!thread->has_begun)
        thread->before = *sample;
    if (thread->has_sample) {
        double share = (double)thread->period / ((double)thread->period + (double)period);
        int64_t between = sample->time - thread->time;
        change_path(divider, thread->time + min_i64((int64_t)(share * (double)between), between),
                    thread->node, sample->subject);
    } else {
        change_path(divider, thread->before.time, 0, sample->subject);
    }
    thread->has_begun = thread->has_sample = true;
    thread->node = sample->subject;
    thread->time = sample->time;
    thread->period = period;
}

/* A kind with a length of 0 stands for stretches of any length. */
static uint64_t kind_of(const struct evt_record *before, const struct evt_record *after, int64_t length)
{
    uint32_t key[] = {before->kind, before->subject, after->kind, after->subject,
                      length ? 64 - (uint32_t)__builtin_clzll((uint64_t)length) : 0};
    return hash_bytes(key, sizeof key);
}

static void end_stretch(struct sample_divider *divider, struct sampled_thread *thread,
                        const struct evt_record *after)
{
    int64_t length = after->time - thread->before.time;
    if (thread->has_sample) {
        change_path(divider, after->time, thread->node, 0);
        map_put(&thread->nodes_by_kind, kind_of(&thread->before, after, length), thread->node);
        map_put(&thread->nodes_by_kind, kind_of(&thread->before, after, 0), thread->node);
    } else if (thread->has_begun && length >= SHORTEST_STRETCH && is_computing(divider, thread)) {
        uint32_t node = map_get(&thread->nodes_by_kind, kind_of(&thread->before, after, length));
        if (node == MAP_ABSENT)
            node = map_get(&thread->nodes_by_kind, kind_of(&thread->before, after, 0));
        if (node != MAP_ABSENT) {
            change_path(divider, thread->before.time, 0, node);
            change_path(divider, after->time, node, 0);
        }
    }
    thread->has_begun = true;
    thread->has_sample = false;
}

/* The regions that a program marks itself do not have to nest. */
static void leave(struct sampled_thread *thread, uint32_t region)
{
    uint32_t *open = thread->open_regions.items;
    for (size_t i = thread->open_regions.count; i-- > 0;) {
        if (open[i] == region) {
            memmove(&open[i], &open[i + 1], (--thread->open_regions.count - i) * sizeof *open);
            return;
        }
    }
}

static void take_record(struct sample_divider *divider, struct sampled_thread *thread,
                        const struct evt_block *block, const struct evt_record *record)
{
    if (record->kind != EVT_ATTRIBUTE) {
        end_stretch(divider, thread, record);
        thread->before = *record;
    }
    evt_block_copy(&divider->output, block, record);
    if (record->kind == EVT_ENTER)
        *array_push(&thread->open_regions) = record->subject;
    else if (record->kind == EVT_LEAVE)
        leave(thread, record->subject);
    else if (record->kind == EVT_GAP)
        thread->is_in_gap = !evt_fields(block, record)->gap.ends;
}

static void flush(struct sample_divider *divider, bool is_last, struct evt_writer *writer)
{
    divider->output.last = is_last;
    if (divider->output.records.count || is_last)
        evt_write_block(writer, &divider->output);
    evt_block_clear(&divider->output);
}

void divider_write(struct sample_divider *divider, const struct evt_block *block, struct evt_writer *writer)
{
    uint32_t number = map_number(&divider->thread_numbers, block->location);
    struct sampled_thread *thread = array_at(&divider->threads, number);
    divider->output.location = block->location;
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (record->kind != EVT_ATTRIBUTE && divider->output.records.count >= EVT_BLOCK_USUAL_RECORDS)
            flush(divider, false, writer);
        if (record->kind == EVT_SAMPLE)
            take_sample(divider, thread, record, evt_fields(block, record)->sample.period);
        else
            take_record(divider, thread, block, record);
    }
    if (block->last && thread->has_sample)
        change_path(divider, thread->time, thread->node, 0);
    flush(divider, block->last, writer);
}

void divider_free(struct sample_divider *divider)
{
    for (size_t i = 0; i < divider->threads.count; i++) {
        array_free(&divider->threads.items[i].open_regions);
        map_free(&divider->threads.items[i].nodes_by_kind);
    }
    array_free(&divider->threads);
    map_free(&divider->thread_numbers);
    call_tree_free(&divider->paths);
    array_free(&divider->is_computation);
    array_free(&divider->entering);
    evt_block_free(&divider->output);
}
