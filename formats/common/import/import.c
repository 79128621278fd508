#include "formats/common/import/import.h"

#include <stdatomic.h>
#include <stdio.h>

#include <unistd.h>

#include "base/files/file.h"
#include "base/text/text.h"
#include "engine/classify.h"
#include "formats/common/import/import_state.h"
#include "formats/common/import/shard.h"

struct input *import_open(struct import *import, const char *path, struct fault *fault)
{
    struct import_state *state = import->state;
    for (size_t at = 0; at < state->piped.count; at++) {
        size_t i = state->piped.items[at];
        if (text_equals(state->paths.items[i], path) && state->pipes.items[i]) {
            struct input *pipe = state->pipes.items[i];
            state->pipes.items[i] = NULL;
            return pipe;
        }
    }
    return input_open(path, fault);
}

bool import_copy(struct import *import, struct input *input, int descriptor, struct fault *fault)
{
    enum step step = STEP_ITEM;
    for (; step == STEP_ITEM; step = input_more(input, fault)) {
        if (!file_write(descriptor, input->at, (size_t)(input->end - input->at)))
            return scratch_failed(fault);
        input->at = input->end;
    }
    return step == STEP_END || import_salvage(import, fault);
}

bool import_store(struct import *import, const char *path, bool unpacks, struct stored_input *stored,
                  struct fault *fault)
{
    struct input *input = import_open(import, path, fault);
    if (!input)
        return false;
    bool needs_copy = input_is_pipe(path) || (unpacks && input->is_compressed);
    stored->is_copy = needs_copy && scratch_open(&stored->copy, fault);
    stored->name = memory_printf("%s", input->name);
    stored->path = needs_copy ? memory_printf("/proc/self/fd/%d", stored->copy) : memory_printf("%s", path);
    bool done = !needs_copy || (stored->is_copy && import_copy(import, input, stored->copy, fault));
    input_close(input);
    return done;
}

struct input *stored_input_open(const struct stored_input *stored, struct fault *fault)
{
    struct input *input = input_open(stored->path, fault);
    if (input)
        input->name = stored->name;
    return input;
}

void stored_input_close(struct stored_input *stored)
{
    if (stored->is_copy)
        close(stored->copy);
    free(stored->name);
    free(stored->path);
}

uint32_t import_region(struct import *import, const struct evt_region *region)
{
    struct evt_region defined = *region;
    defined.category = classify_region(region);
    char *renamed = renamer_apply(&import->state->renamer, region->name ? region->name : "");
    if (renamed)
        defined.name = renamed;
    defined.category =
        class_rules_apply(&import->state->class_rules, defined.name ? defined.name : "", defined.category);
    uint32_t id = evt_define_region(import->trace, &defined);
    free(renamed);
    return id;
}

bool import_salvage(struct import *import, struct fault *fault)
{
    static const char hint[] = " (--salvage keeps what can be read)";
    if (!import->options.salvage) {
        size_t length = strlen(fault->text);
        if (!text_ends_with(fault->text, hint))
            snprintf(fault->text + length, sizeof fault->text - length, "%s", hint);
        return false;
    }
    archives_name_members(&import->state->archives, fault);
    char *what = memory_printf("damaged part: %s", fault->text);
    evt_note(import->trace, EVT_DROPPED, what, 1);
    free(what);
    evt_set_flags(import->trace, EVT_PARTIAL);
    *fault = (struct fault){0};
    return true;
}

void import_set_epoch(struct import *import, int64_t nanoseconds)
{
    char text[NUMBER_TEXT_SIZE];
    *text_put_integer(text, nanoseconds) = '\0';
    evt_add_metadata(import->trace, EVT_NONE, EVT_KEY_EPOCH, text);
}

bool import_claim_rank(struct import *import, uint32_t rank, uint64_t part, const char *path,
                       struct fault *fault)
{
    return rank_claim(&import->state->claims, rank, part, path, fault);
}

void import_expect_ranks(struct import *import, int64_t count)
{
    uint32_t known = import->state->expected_ranks;
    while (count > known && count <= EVT_MAX_RANKS &&
           !atomic_compare_exchange_weak(&import->state->expected_ranks, &known, (uint32_t)count))
        continue;
}

void import_weigh_ranks(struct import *import, const uint64_t *weights, size_t rank_count)
{
    struct import_state *state = import->state;
    if (import->options.shard_count == 1)
        return;
    free(state->shard_of);
    state->shard_of = shard_balance(weights, rank_count, import->options.shard_count);
    state->weighed_ranks = rank_count;
}

bool import_takes_rank(const struct import *import, uint32_t rank)
{
    return import->state->reads_all_ranks || import_writes_rank(import, rank);
}

bool import_writes_rank(const struct import *import, uint32_t rank)
{
    const struct import_state *state = import->state;
    uint32_t shard = rank < state->weighed_ranks ? state->shard_of[rank] : rank % import->options.shard_count;
    return shard == import->options.shard;
}

bool import_takes_location(const struct import *import, uint32_t location)
{
    return import_takes_rank(import, evt_copy_location(import->trace, location).rank);
}

void import_note(struct import *import, uint32_t rank, enum evt_note_kind kind, const char *what,
                 uint64_t count)
{
    if (rank == EVT_NONE ? import->options.shard == 0 : import_takes_rank(import, rank))
        evt_note(import->trace, kind, what, count);
}
