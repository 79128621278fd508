/* Finds the untied tasks that pass through a thread.
 *
 * A thread that takes up such a task records only the switch to it. If the task also ends there, its leaves
 * tell the matcher which calls were open. If it moves on, only the thread that began it has named its region.
 * A survey of the threads of each rank finds those visits. */
#include "formats/otf2/events.h"
#include "formats/otf2/survey.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { TASK_THREAD_SHIFT = 32, TASK_TEAM_SHIFT = 48 };

/* What the survey finds in one rank. A task that ends on the thread that began it is forgotten at once. */
struct census {
    const struct otf_definitions *definitions;
    struct map regions; /* by task: the region with which it began */

    /* The rest describes the current thread. */
    struct otf_location *location;
    struct map begun_here;
    struct map depths; /* by passing task: the calls that it has entered here and not left */
    uint64_t task;
};

/* Generation 0 is the thread's implicit task. */
int64_t otf_task_id(OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    uint64_t team_number = team == OTF2_UNDEFINED_COMM ? 0 : team;
    uint64_t id = team_number << TASK_TEAM_SHIFT ^ (uint64_t)creator << TASK_THREAD_SHIFT ^ generation;
    return generation ? (int64_t)id : 0;
}

static bool is_task(const struct census *census, OTF2_RegionRef id)
{
    const struct otf_region *region = by_id(census->definitions->regions, id);
    return region && (region->role == OTF2_REGION_ROLE_TASK_UNTIED || region->role == OTF2_REGION_ROLE_TASK);
}

static void bring_outer_call(struct otf_location *location, uint64_t task, OTF2_RegionRef region)
{
    *array_push(&location->brought_calls) =
        (struct otf_brought_call){region, map_get(&location->passing_tasks, task)};
    map_put(&location->passing_tasks, task, (uint32_t)location->brought_calls.count - 1);
}

/* Returns false if the running task had not been taken for a passing one. */
static bool forget_visit(struct census *census)
{
    map_remove(&census->location->passing_tasks, census->task);
    return map_remove(&census->depths, census->task) != MAP_ABSENT;
}

static OTF2_CallbackCode on_switch(OTF_EVENT, OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    struct census *census = context;
    census->task = (uint64_t)otf_task_id(team, creator, generation);
    if (census->task && map_get(&census->begun_here, census->task) == MAP_ABSENT &&
        map_get(&census->depths, census->task) == MAP_ABSENT) {
        map_put(&census->depths, census->task, 0);
        map_put(&census->location->passing_tasks, census->task, OTF_NO_CALL);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_RegionRef region)
{
    struct census *census = context;
    uint32_t depth = map_get(&census->depths, census->task);
    if (is_task(census, region) && forget_visit(census)) {
        map_put(&census->regions, census->task, region);
        map_put(&census->begun_here, census->task, 0);
    } else if (depth != MAP_ABSENT) {
        map_put(&census->depths, census->task, depth + 1);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_RegionRef region)
{
    struct census *census = context;
    uint32_t depth = map_get(&census->depths, census->task);
    if (is_task(census, region)) {
        forget_visit(census);
        if (map_remove(&census->begun_here, census->task) != MAP_ABSENT)
            map_remove(&census->regions, census->task);
    } else if (depth == 0) {
        bring_outer_call(census->location, census->task, region);
    } else if (depth != MAP_ABSENT) {
        map_put(&census->depths, census->task, depth - 1);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void bring_task_regions(struct otf_location *location, const struct map *regions)
{
    struct map visits = location->passing_tasks;
    location->passing_tasks = (struct map){0};
    for (size_t i = 0; i < visits.capacity; i++) {
        struct map_slot visit = visits.slots[i];
        if (visit.value == MAP_ABSENT || map_get(regions, visit.key) == MAP_ABSENT)
            continue;
        map_put(&location->passing_tasks, visit.key, visit.value);
        bring_outer_call(location, visit.key, map_get(regions, visit.key));
    }
    map_free(&visits);
}

static void survey_rank(void *context, size_t number, struct otf_surveyor *surveyor)
{
    const struct otf_archive *archive = surveyor->archive;
    const struct otf_rank *rank = &archive->ranks.items[number];
    if (rank->location_count < 2 || !import_takes_rank(archive->import, (uint32_t)number))
        return;
    struct census census = {.definitions = &archive->definitions};
    struct otf_location *end = rank->main + rank->location_count;
    for (struct otf_location *location = rank->main; location < end; location++) {
        census.location = location;
        census.task = 0;
        if (location->in_stream.kind == EVT_THREAD)
            otf_survey_location(surveyor, location, &census);
        map_free(&census.begun_here);
        map_free(&census.depths);
    }
    for (struct otf_location *location = rank->main; location < end; location++)
        bring_task_regions(location, &census.regions);
    map_free(&census.regions);
}

static bool has_untied_tasks(const struct otf_definitions *definitions)
{
    for (size_t i = 0; i < definitions->regions.count; i++)
        if (definitions->regions.items[i].role == OTF2_REGION_ROLE_TASK_UNTIED)
            return true;
    return false;
}

void otf_find_passing_tasks(struct otf_archive *archive)
{
    if (!has_untied_tasks(&archive->definitions))
        return;
    OTF2_EvtReaderCallbacks *callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    otf_survey(archive, callbacks, archive->ranks.count, survey_rank, NULL);
}

/* Once is enough, since the matcher pauses and resumes the calls at all later switches. */
void otf_resume_passing_task(struct otf_reading *reading, int64_t task)
{
    struct otf_location *location = reading->at.location;
    for (uint32_t call = map_remove(&location->passing_tasks, (uint64_t)task); call < OTF_NO_CALL;
         call = location->brought_calls.items[call].inner) {
        uint32_t region = otf_region(reading, location->brought_calls.items[call].region);
        if (region != EVT_NONE)
            evt_add(&reading->at.track, reading->at.now, EVT_RESUME, region);
    }
}
