/* Notes where each thread was last seen. */
#include "analysis/waits/stuck/sights.h"
#include "analysis/merge/sites.h"
#include "base/text/text.h"
#include "engine/place.h"
#include "engine/roles.h"

struct stuck_part {
    struct roles roles;
    ARRAY(struct last_sight) sights;
};

static bool begin_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct evt_location *where = &visit->trace->locations.items[visit->block->location];
    *(struct last_sight *)visit->location =
        (struct last_sight){where->rank, where->thread, EVT_NONE, EVT_NONE, EVT_NONE, EVT_NONE};
    return true;
}

static void note_latest_call(const struct evt_block *block, const uint32_t *roles, struct last_sight *sight)
{
    for (size_t i = block->records.count; i-- > 0;) {
        const struct evt_record *record = &block->records.items[i];
        if ((record->kind == EVT_ENTER || record->kind == EVT_LEAVE) && roles[record->subject] & ROLE_MPI) {
            sight->last_mpi = record->subject;
            sight->since = record->time;
            sight->has_finalized |= record->kind == EVT_LEAVE && roles[record->subject] & ROLE_FINALIZE;
            return;
        }
    }
}

/* The functions of the latest sample are all left at its time, the innermost first. */
static void note_latest_sample(const struct evt_trace *trace, const struct evt_block *block,
                               struct last_sight *sight)
{
    const struct evt_record *innermost = NULL;
    for (size_t i = block->records.count; i-- > 0;) {
        const struct evt_record *record = &block->records.items[i];
        if (record->kind == EVT_ENTER && !innermost)
            sight->sampled = EVT_NONE;
        if (record->kind == EVT_ENTER || (innermost && record->time < innermost->time))
            return;
        if (record->kind == EVT_LEAVE &&
            text_equals(trace->regions.items[record->subject].group, SAMPLED_GROUP)) {
            innermost = record;
            sight->sampled = record->subject;
        }
    }
}

static void take_record(const struct evt_record *record, const union evt_fields *fields,
                        const uint32_t *roles, struct last_sight *sight)
{
    if (record->kind == EVT_COLLECTIVE && fields->collective.sequence) {
        map_put(&sight->finished, collective_group(record->subject, fields->collective.nonblocking),
                (uint32_t)llabs(fields->collective.sequence) & INT32_MAX);
    } else if (record->kind == EVT_PENDING) {
        sight->has_pending = true;
        if (fields->pending.operation != EVT_PENDING_NOTHING)
            *array_push(&sight->awaited) = (struct awaited_thing){fields->pending, record->subject};
    } else if (record->kind == EVT_CUT && fields->cut.reason == EVT_CUT_UNCLOSED) {
        if (roles[record->subject] & ROLE_MPI)
            sight->open_mpi = record->subject;
        else if (sight->open_code == EVT_NONE)
            sight->open_code = record->subject;
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct stuck_part *part = visit->part;
    struct last_sight *sight = visit->location;
    const struct evt_block *block = visit->block;
    roles_update(&part->roles, visit->trace);
    for (size_t detail = 0; detail < block->details.count; detail++)
        take_record(evt_owner(block, detail), &block->details.items[detail], part->roles.of.items, sight);
    note_latest_call(block, part->roles.of.items, sight);
    note_latest_sample(visit->trace, block, sight);
    if (block->records.count)
        sight->seen = block->records.items[block->records.count - 1].time;
    if (block->last && realm_of(&visit->trace->locations.items[block->location]) == REALM_CPU) {
        /* A call that lacks its end, and that others follow, is a flaw in the trace. */
        if (sight->open_mpi != sight->last_mpi)
            sight->open_mpi = EVT_NONE;
        *array_push(&part->sights) = *sight;
        *sight = (struct last_sight){0};
    }
    return true;
}

static void free_sight(void *context)
{
    struct last_sight *sight = context;
    array_free(&sight->awaited);
    map_free(&sight->finished);
}

static void free_part(void *context)
{
    struct stuck_part *part = context;
    for (size_t i = 0; i < part->sights.count; i++)
        free_sight(&part->sights.items[i]);
    array_free(&part->sights);
    roles_free(&part->roles);
}

/* An open MPI_Finalize does not count, because other recorders often lose its end although the run was whole.
 */
static bool is_unfinished(const struct evt_trace *trace, const struct last_sight *sight)
{
    return sight->has_pending || (sight->open_mpi != EVT_NONE &&
                                  !(roles_of(&trace->regions.items[sight->open_mpi]) & ROLE_FINALIZE));
}

static bool combine(void *result, void *context, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct stuck *stuck = result;
    struct stuck_part *part = context;
    for (size_t i = 0; i < part->sights.count; i++) {
        stuck->is_unfinished |= is_unfinished(trace, &part->sights.items[i]);
        *array_push(&stuck->sights) = part->sights.items[i];
    }
    part->sights.count = 0;
    return true;
}

/* Sorts by rank, and puts first the thread of each rank that tells most. */
static int by_rank(const void *left, const void *right)
{
    const struct last_sight *a = left, *b = right;
    int order = COMPARE(a->rank, b->rank);
    order = order ? order : COMPARE(!a->awaited.count, !b->awaited.count);
    order = order ? order : COMPARE(a->open_mpi == EVT_NONE, b->open_mpi == EVT_NONE);
    order = order ? order : COMPARE(a->last_mpi == EVT_NONE, b->last_mpi == EVT_NONE);
    return order ? order : COMPARE(a->thread, b->thread);
}

static void note_finished(struct stuck *stuck, const struct last_sight *sight)
{
    for (size_t i = 0; i < sight->finished.capacity; i++) {
        const struct map_slot *slot = &sight->finished.slots[i];
        if (slot->value == MAP_ABSENT)
            continue;
        uint64_t key = map_pair(sight->rank, (uint32_t)slot->key);
        uint32_t known = map_get(&stuck->finished, key);
        map_put(&stuck->finished, key, known != MAP_ABSENT && known > slot->value ? known : slot->value);
    }
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct stuck *stuck = result;
    if (!stuck->is_unfinished)
        return true;
    array_sort(&stuck->sights, by_rank);
    struct last_sight *sights = stuck->sights.items;
    size_t kept = 0;
    for (size_t i = 0; i < stuck->sights.count; i++) {
        note_finished(stuck, &sights[i]);
        if (kept && sights[kept - 1].rank == sights[i].rank)
            free_sight(&sights[i]);
        else
            sights[kept++] = sights[i];
    }
    stuck->sights.count = kept;
    stuck_judge(stuck, trace);
    return true;
}

struct pass stuck_pass(struct stuck *stuck)
{
    return (struct pass){.needs = PASS_IDENTITIES,
                         .result = stuck,
                         .part_size = sizeof(struct stuck_part),
                         .location_size = sizeof(struct last_sight),
                         .begin_location = begin_location,
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = free_sight,
                         .free_part = free_part};
}

void stuck_free(void *context)
{
    struct stuck *stuck = context;
    for (size_t i = 0; i < stuck->sights.count; i++)
        free_sight(&stuck->sights.items[i]);
    for (size_t i = 0; i < stuck->groups.count; i++) {
        array_free(&stuck->groups.items[i].ranks);
        free(stuck->groups.items[i].site);
    }
    array_free(&stuck->sights);
    array_free(&stuck->groups);
    array_free(&stuck->culprits);
    free(stuck->verdict);
    map_free(&stuck->finished);
    interner_free(&stuck->lists);
}
