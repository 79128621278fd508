#include "formats/caliper/launch.h"

#include "formats/common/gpu/work.h"

struct launch_site {
    int64_t activities, visits;
    uint32_t location; /* of its first visit */
    bool is_shared;    /* several threads have visited it */
    int64_t written, latest_visit;
};

/* A visit or an activity, sorted by its first three members. */
struct item {
    int64_t site, time, is_activity;
    int64_t visit; /* from 1 */
    struct cali_activity activity;
};

enum { KEY_WORDS = 3 };

static int64_t link_id(const struct cali_launches *launches, int64_t site, int64_t visit)
{
    return visit * (int64_t)launches->sites.count + site;
}

void cali_launches_add(struct cali_launches *launches, uint32_t path, const struct cali_activity *activity)
{
    if (!launches->sorter)
        launches->sorter = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    uint32_t site = map_number(&launches->sites_by_path, path);
    array_at(&launches->sites, site)->activities++;
    struct item *item = sorter_add(launches->sorter, sizeof *item);
    *item = (struct item){.site = site, .time = activity->start, .is_activity = true, .activity = *activity};
}

void cali_launches_visit(struct cali_launches *launches, uint32_t path, struct evt_track *track, int64_t time)
{
    uint32_t number = map_get(&launches->sites_by_path, path);
    if (number == MAP_ABSENT)
        return;
    struct launch_site *site = &launches->sites.items[number];
    if (site->visits++ == 0)
        site->location = track->block.location;
    site->is_shared |= site->location != track->block.location;
    struct item *item = sorter_add(launches->sorter, sizeof *item);
    *item = (struct item){.site = number, .time = time, .visit = site->visits};
    evt_add(track, time, EVT_LINK, EVT_NONE)->link = (struct evt_link){
        .end = EVT_LINK_FROM, .type = EVT_LAUNCH, .id = link_id(launches, number, site->visits)};
}

/* Returns 0 if the path was never entered. The clocks may differ a little, so an early activity takes the
 * first visit. */
static int64_t visit_of_next_activity(struct launch_site *site)
{
    int64_t latest = site->latest_visit ? site->latest_visit : min_i64(site->visits, 1);
    site->written++;
    return site->activities == site->visits && !site->is_shared ? min_i64(site->written, latest) : latest;
}

bool cali_launches_write(struct cali_launches *launches, struct timeline *timeline, struct evt_trace *trace,
                         struct fault *fault)
{
    if (!launches->sorter)
        return true;
    struct gpu_names names = gpu_define_names(trace);
    const void *next;
    enum step step;
    while ((step = sorter_next(launches->sorter, &next, NULL, fault)) == STEP_ITEM) {
        const struct item *item = next;
        struct launch_site *site = &launches->sites.items[item->site];
        if (!item->is_activity) {
            site->latest_visit = item->visit;
            continue;
        }
        const struct cali_activity *activity = &item->activity;
        timeline_interval(timeline, activity->slot, activity->start, activity->end, activity->region);
        gpu_transfer(timeline, &names, activity->bytes, activity->direction);
        int64_t visit = visit_of_next_activity(site);
        if (visit)
            timeline_attach(timeline, AFTER_ENTER, EVT_LINK, EVT_NONE)->link = (struct evt_link){
                .end = EVT_LINK_TO, .type = EVT_LAUNCH, .id = link_id(launches, item->site, visit)};
    }
    return step == STEP_END;
}

void cali_launches_free(struct cali_launches *launches)
{
    map_free(&launches->sites_by_path);
    array_free(&launches->sites);
    sorter_free(launches->sorter);
}
