#include "analysis/filter/selection.h"

/* The verdict on a call that follows from its region. The call's marks can clear the first bit and set the
 * second. */
enum { PASSES = CALL_GOES, STARTS_BRANCH = CALL_STARTS_BRANCH };

/* A call's standing says whether it stays, whether it is in a chosen branch, and how deep it is among the
 * calls that stay. Its bits line up with those of a verdict, so it can be computed from the caller's standing
 * without a conditional jump. */
enum { STAYS = PASSES, IN_BRANCH = STARTS_BRANCH, DEPTH_SHIFT = 2 };

/* The stack of standings grows for this many records at a time. */
enum { STRIDE = 256 };

struct chosen_path {
    uint32_t standing;
    uint32_t path; /* the path without the dropped regions, or EVT_NONE if no region stays */
};

static bool picks_some(const struct filter *filter)
{
    return filter->regions.list.count || filter->branches.list.count || filter->classes;
}

bool selection_is_needed(const struct filter *filter)
{
    return picks_some(filter) || filter->excluded.list.count || filter->excluded_classes || filter->depth ||
           filter->min_duration;
}

static uint8_t verdict_on(struct filter *filter, const struct evt_region *region)
{
    bool is_named = name_patterns_match(&filter->regions, region->name) || !filter->regions.list.count;
    bool is_branch = name_patterns_match(&filter->branches, region->name) || !filter->branches.list.count;
    bool is_excluded = name_patterns_match(&filter->excluded, region->name) ||
                       filter->excluded_classes >> region->category & 1;
    bool is_of_class = !filter->classes || filter->classes >> region->category & 1;
    return (is_named && is_of_class && !is_excluded ? PASSES : 0) | (is_branch ? STARTS_BRANCH : 0);
}

void selection_judge_regions(struct selection *selection)
{
    while (selection->verdicts.count < selection->trace->regions.count) {
        const struct evt_region *region = &selection->trace->regions.items[selection->verdicts.count];
        *array_push(&selection->verdicts) = verdict_on(selection->filter, region);
        selection->classes_seen |= 1U << region->category;
    }
}

/* Returns the lowest standing at which the calls inside are too deep. */
static uint64_t depth_limit(const struct filter *filter)
{
    return filter->depth ? min_size(filter->depth, UINT32_MAX) << DEPTH_SHIFT : UINT64_MAX;
}

static inline uint32_t standing_below(uint32_t caller, uint32_t verdict, uint64_t limit)
{
    static const uint8_t gains[] = {0, 0, IN_BRANCH, IN_BRANCH + STAYS + (1 << DEPTH_SHIFT)};
    uint32_t is_shallow = caller < limit;
    return (caller & ~(uint32_t)(STAYS | IN_BRANCH)) +
           gains[((caller & IN_BRANCH) | verdict) & (IN_BRANCH | is_shallow)];
}

/* Paths are defined after their parents, so all up to the one that is wanted are settled in order. */
static struct chosen_path choose_path(struct selection *selection, uint32_t path, enum path_use use)
{
    struct chosen_path root = {use == PATH_IN_BRANCH ? IN_BRANCH : 0, EVT_NONE};
    while (path != EVT_NONE && selection->paths[use].count <= path) {
        struct evt_path step = selection->trace->paths.items[selection->paths[use].count];
        struct chosen_path chosen = step.parent == EVT_NONE ? root : selection->paths[use].items[step.parent];
        chosen.standing = standing_below(chosen.standing, selection->verdicts.items[step.region],
                                         depth_limit(selection->filter));
        if (chosen.standing & STAYS || use == PATH_KEPT_WHOLE)
            chosen.path = evt_writer_define_path(selection->writer, chosen.path, step.region);
        *array_push(&selection->paths[use]) = chosen;
    }
    return path == EVT_NONE ? root : selection->paths[use].items[path];
}

/* A partial row does not say who called it, so only its own region decides whether it stays. */
static enum row_fate fate_of_partial_row(struct selection *selection, uint32_t path)
{
    const struct filter *filter = selection->filter;
    bool passes = selection->verdicts.items[selection->trace->paths.items[path].region] & PASSES;
    if (filter->depth || filter->branches.list.count) {
        evt_note(selection->trace, EVT_DROPPED,
                 "profile rows without the whole call path that --branch and --depth need", 1);
        return ROW_GOES;
    }
    if (!passes && !picks_some(filter))
        evt_note(selection->trace, EVT_DROPPED,
                 "profile rows and their time, because they name no caller that could take it", 1);
    return passes ? ROW_STAYS : ROW_GOES;
}

static enum row_fate choose_row(struct selection *selection, const struct evt_block *block,
                                struct evt_record record)
{
    struct evt_row row = evt_fields(block, &record)->row;
    enum row_fate fate;
    if (row.form == EVT_ROW_PATH) {
        struct chosen_path chosen = choose_path(selection, record.subject, PATH_OUTSIDE_BRANCH);
        fate = chosen.standing & STAYS ? ROW_STAYS : chosen.path == EVT_NONE ? ROW_GOES : ROW_JOINS_CALLER;
        record.subject = chosen.path;
    } else {
        fate = fate_of_partial_row(selection, record.subject);
        record.subject = choose_path(selection, record.subject, PATH_KEPT_WHOLE).path;
    }
    row.child_calls = EVT_UNKNOWN;
    if (fate == ROW_JOINS_CALLER)
        row.calls = row.repaired_calls = row.min_visit = row.max_visit = EVT_UNKNOWN;
    if (fate != ROW_GOES)
        evt_block_copy(&selection->chosen, block, &record)->row = row;
    return fate;
}

/* The caller's inclusive value already includes the row's, so only the exclusive value moves to the
 * caller. */
static void choose_row_value(struct selection *selection, enum row_fate fate, const struct evt_block *block,
                             const struct evt_record *record)
{
    bool has_exclusive = evt_fields(block, record)->row_value.present & EVT_HAS_EXCLUSIVE;
    if (fate == ROW_GOES || (fate == ROW_JOINS_CALLER && !has_exclusive))
        return;
    struct evt_row_value *value = &evt_block_copy(&selection->chosen, block, record)->row_value;
    if (fate == ROW_JOINS_CALLER)
        *value = (struct evt_row_value){EVT_HAS_EXCLUSIVE, value->type, .exclusive = value->exclusive};
}

static bool choose_sample(struct selection *selection, uint32_t standing, const struct evt_block *block,
                          struct evt_record record)
{
    record.subject =
        choose_path(selection, record.subject, standing & IN_BRANCH ? PATH_IN_BRANCH : PATH_OUTSIDE_BRANCH)
            .path;
    if (record.subject != EVT_NONE)
        evt_block_copy(&selection->chosen, block, &record);
    return record.subject != EVT_NONE;
}

/* Messages and similar records go to the caller of a dropped call, as its time does. If only some calls are
 * picked, such records are dropped unless they lie in one of those calls. Records that describe the whole
 * location always stay. */
static bool point_stays(bool keeps_all, uint32_t standing, enum evt_kind kind)
{
    bool is_of_location =
        kind == EVT_COUNTER || kind == EVT_GAP || kind == EVT_TRAFFIC || kind == EVT_STATISTIC;
    return is_of_location || keeps_all || standing >> DEPTH_SHIFT;
}

/* Handles a record that neither opens nor closes a call. Returns whether its attributes stay. */
static bool choose_point(struct selection *selection, struct selecting *location, uint32_t standing,
                         const struct evt_block *block, const struct evt_record *record)
{
    if (record->kind == EVT_SAMPLE)
        return choose_sample(selection, standing, block, *record);
    if (record->kind == EVT_ROW)
        location->row_fate = choose_row(selection, block, *record);
    if (record->kind == EVT_ROW_VALUE)
        choose_row_value(selection, location->row_fate, block, record);
    if (record->kind == EVT_ROW || record->kind == EVT_ROW_VALUE)
        return location->row_fate == ROW_STAYS;
    bool stays =
        point_stays(!picks_some(selection->filter) && !location->has_marked_calls, standing, record->kind);
    if (stays)
        evt_block_copy(&selection->chosen, block, record);
    return stays;
}

/* The state that the walk over a block uses at every record. It is a separate struct so that it can stay in
 * registers. */
struct walk {
    const uint8_t *verdicts;
    const uint8_t *marks;
    uint64_t limit;
    uint32_t *top;  /* the standing of the innermost call */
    uint32_t stays; /* whether the latest record stays, and with it its attributes */
};

/* Enters and leaves alternate unpredictably, so the same instructions handle enters, leaves and instants. */
static inline void step(struct walk *walk, const struct evt_record *records, size_t index)
{
    static const struct {
        int8_t step;
        uint8_t level; /* the call that the record belongs to: 0 for the innermost, 1 for a new one */
    } effects[EVT_KIND_COUNT] = {[EVT_ENTER] = {1, 1},
                                 [EVT_RESUME] = {1, 1},
                                 [EVT_INSTANT] = {0, 1},
                                 [EVT_LEAVE] = {-1, 0},
                                 [EVT_CUT] = {-1, 0}};
    unsigned kind = records[index].kind;
    uint32_t verdict = (walk->verdicts[records[index].subject] | walk->marks[index]) &
                       ~(walk->marks[index] & (uint32_t)CALL_GOES);
    walk->top[1] = standing_below(walk->top[0], verdict, walk->limit);
    walk->stays = walk->top[effects[kind].level] & STAYS;
    walk->top += effects[kind].step;
}

/* Takes enters, leaves and instants up to `end`. Returns the index of the first other record. */
static size_t choose_bare(struct walk *walk, const struct evt_record *records, size_t index, size_t end,
                          struct evt_block *chosen)
{
    struct walk here = *walk;
    struct evt_record *next = &chosen->records.items[chosen->records.count];
    for (; index < end && records[index].kind >= EVT_ENTER && records[index].kind <= EVT_INSTANT; index++) {
        step(&here, records, index);
        *next = records[index];
        next += here.stays;
    }
    chosen->records.count = (size_t)(next - chosen->records.items);
    *walk = here;
    return index;
}

static void choose_other(struct selection *selection, struct selecting *location, struct walk *walk,
                         const struct evt_block *block, size_t index)
{
    const struct evt_record *record = &block->records.items[index];
    if (record->kind == EVT_RESUME || record->kind == EVT_CUT) {
        step(walk, block->records.items, index);
    } else if (record->kind != EVT_ATTRIBUTE) {
        walk->stays = choose_point(selection, location, *walk->top, block, record);
        return;
    }
    if (walk->stays)
        evt_block_copy(&selection->chosen, block, record);
}

static void choose_records(struct selection *selection, struct selecting *location,
                           const struct evt_block *block, const uint8_t *marks)
{
    struct walk walk = {selection->verdicts.items, marks, depth_limit(selection->filter)};
    for (size_t index = 0; index < block->records.count;) {
        size_t end = min_size(index + STRIDE, block->records.count);
        uint32_t *standings = array_extend(&location->standings, location->depth + STRIDE + 2);
        walk.top = &standings[location->depth];
        index = choose_bare(&walk, block->records.items, index, end, &selection->chosen);
        if (index < end)
            choose_other(selection, location, &walk, block, index++);
        location->depth = (size_t)(walk.top - standings);
    }
}

static bool has_calls(const struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++) {
        enum evt_table table = evt_kinds[block->records.items[i].kind].table;
        if (table == EVT_REGIONS || table == EVT_PATHS)
            return true;
    }
    return false;
}

const struct evt_block *selection_apply(struct selection *selection, struct selecting *location,
                                        const struct evt_block *block, const uint8_t *marks)
{
    selection_judge_regions(selection);
    struct evt_block *chosen = &selection->chosen;
    evt_block_clear(chosen);
    array_reserve(&chosen->records, block->records.count + 1);
    choose_records(selection, location, block, marks);

    selection->has_kept_calls = selection->has_kept_calls || has_calls(chosen);
    chosen->location = block->location;
    chosen->last = block->last;
    bool is_unchanged = chosen->records.count == block->records.count && !selection->trace->paths.count;
    return is_unchanged ? block : chosen;
}

void selection_free(struct selection *selection)
{
    array_free(&selection->verdicts);
    for (size_t use = 0; use < PATH_USE_COUNT; use++)
        array_free(&selection->paths[use]);
    evt_block_free(&selection->chosen);
}
