/* What the locations did while the critical path was on them: as a profile, and as a stream. */
#include "analysis/waits/critical.h"
#include "engine/frames.h"

/* A location under way. */
struct follower {
    struct frames frames;
    uint32_t leg; /* the current or next one; 0 after the last */
    bool has_begun, is_on_path;
    struct evt_track track;
};

struct pass {
    struct critical_path *path;
    struct evt_trace *trace;
    ARRAY(struct follower) followers;
    struct roles roles;

    struct critical_profile *profile; /* NULL when writing */
    enum view_by by;
    struct ledger ledger;
    struct map places; /* a place and a row to their share */

    struct evt_writer *writer; /* NULL when profiling */
    uint32_t arrow_name;
};

static struct ledger *ledger_of(struct pass *pass)
{
    return pass->profile ? &pass->ledger : NULL;
}

static void spend_ledger(struct pass *pass, uint32_t location, bool is_on_path)
{
    const struct evt_location *where = &pass->trace->locations.items[location];
    for (size_t i = 0; i < pass->ledger.used.count; i++) {
        uint32_t slot = pass->ledger.used.items[i];
        uint32_t row = slot ? pass->trace->row_of.items[slot - 1] : EVT_NONE;
        int64_t time = pass->ledger.time.items[slot];
        if (slot && realm_of(where) == REALM_CPU)
            *array_at(&pass->profile->everywhere, row) += time;
        if (is_on_path) {
            struct place place = place_of(pass->trace, pass->by, location);
            uint32_t index = map_number(&pass->places, map_pair(place.id, row));
            struct critical_share *share = array_at(&pass->profile->shares, index);
            *share = (struct critical_share){place, row, share->time + time};
        }
    }
    ledger_clear(&pass->ledger);
}

static void write_arrow(struct pass *pass, struct follower *follower, enum evt_link_end end, uint32_t id)
{
    if (id && id < pass->path->leg_count)
        evt_add(&follower->track, follower->frames.time, EVT_LINK, pass->arrow_name)->link =
            (struct evt_link){.end = end, .type = EVT_FLOW, .id = id};
}

/* Opens or closes the calls that a leg's boundary cuts through. An arrow has the number of its target. */
static void write_boundary(struct pass *pass, struct follower *follower)
{
    const struct frames *frames = &follower->frames;
    if (follower->is_on_path) {
        write_arrow(pass, follower, EVT_LINK_FROM, follower->leg - 1);
        for (uint32_t level = frames->depth; level > 0; level--)
            evt_leave(&follower->track, frames->time, frames->slots.items[level] - 1);
    } else {
        for (uint32_t level = 1; level <= frames->depth; level++)
            evt_enter(&follower->track, frames->time, frames->slots.items[level] - 1);
        write_arrow(pass, follower, EVT_LINK_TO, follower->leg);
    }
}

static int64_t next_boundary(struct pass *pass, const struct follower *follower)
{
    if (!follower->leg)
        return INT64_MAX;
    const struct leg *leg = paged_get(&pass->path->legs, follower->leg);
    return follower->is_on_path ? leg->end : leg->start;
}

static void cross_boundary(struct pass *pass, struct follower *follower, uint32_t location)
{
    frames_advance(&follower->frames, next_boundary(pass, follower), ledger_of(pass));
    if (pass->profile)
        spend_ledger(pass, location, follower->is_on_path);
    else
        write_boundary(pass, follower);
    if (follower->is_on_path)
        follower->leg = ((const struct leg *)paged_get(&pass->path->legs, follower->leg))->next;
    follower->is_on_path = !follower->is_on_path;
}

/* The first record from `index` on that is after the next boundary. What happens at that very moment is left
 * off the path, so that legs hold no calls without length at their ends. */
static size_t find_boundary(struct pass *pass, const struct follower *follower, const struct evt_block *block,
                            size_t index)
{
    return evt_first_after(block, index, next_boundary(pass, follower) - follower->is_on_path);
}

static void pass_records(struct pass *pass, struct follower *follower, const struct evt_block *block,
                         size_t index, size_t end)
{
    for (size_t i = index; pass->writer && follower->is_on_path && i < end; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (evt_opens(record->kind) || evt_closes(record->kind))
            evt_add_bare(&follower->track, record->time, evt_opens(record->kind) ? EVT_ENTER : EVT_LEAVE,
                         record->subject);
    }
    struct evt_block part = {.records = {.items = block->records.items, .count = end}};
    struct stops none = {.roles = &pass->roles};
    for (; (index = frames_skip(&follower->frames, &part, index, &none, ledger_of(pass))) < end; index++)
        frames_take(&follower->frames, &part.records.items[index], ledger_of(pass));
}

static void follow_block(struct pass *pass, const struct evt_block *block)
{
    struct follower *follower = &pass->followers.items[block->location];
    if (!follower->has_begun && block->records.count) {
        follower->has_begun = true;
        follower->leg = pass->path->first_legs.items[block->location];
        follower->frames.time = block->records.items[0].time;
        if (pass->writer && follower->leg)
            evt_track_open(&follower->track, pass->writer, block->location);
    }
    for (size_t index = 0; follower->leg || (pass->profile && index < block->records.count);) {
        size_t end = find_boundary(pass, follower, block, index);
        pass_records(pass, follower, block, index, end);
        index = end;
        if (!follower->leg || (end == block->records.count && !block->last))
            break;
        cross_boundary(pass, follower, block->location);
    }
    if (pass->profile)
        spend_ledger(pass, block->location, follower->is_on_path);
    if (block->last) {
        evt_track_close(&follower->track);
        frames_free(&follower->frames);
    }
}

static bool follow_path(struct pass *pass, struct feed *feed, struct fault *fault)
{
    if (!feed_rewind(feed, FEED_REWIND, fault))
        return false;
    array_extend(&pass->followers, pass->path->first_legs.count);
    roles_update(&pass->roles, pass->trace);
    ledger_prepare(&pass->ledger, pass->trace);
    const struct evt_block *block;
    while (feed_next(feed, &block))
        if (block->location < pass->followers.count)
            follow_block(pass, block);
    for (size_t i = 0; i < pass->followers.count; i++) {
        evt_track_close(&pass->followers.items[i].track);
        frames_free(&pass->followers.items[i].frames);
    }
    array_free(&pass->followers);
    roles_free(&pass->roles);
    ledger_free(&pass->ledger);
    map_free(&pass->places);
    return feed_ok(feed, fault) && paged_ok(&pass->path->legs, fault);
}

bool critical_path_profile(struct critical_path *path, struct feed *feed, enum view_by by,
                           struct critical_profile *profile, struct fault *fault)
{
    array_extend(&profile->everywhere, feed_trace(feed)->rows.count);
    return follow_path(&(struct pass){.path = path, .trace = feed_trace(feed), .profile = profile, .by = by},
                       feed, fault);
}

bool critical_path_write(struct critical_path *path, struct feed *feed, struct evt_writer *writer,
                         struct fault *fault)
{
    struct pass pass = {.path = path, .trace = feed_trace(feed), .writer = writer};
    pass.arrow_name = evt_define_name(pass.trace, "critical path");
    return follow_path(&pass, feed, fault);
}

void critical_profile_free(struct critical_profile *profile)
{
    array_free(&profile->shares);
    array_free(&profile->everywhere);
}
