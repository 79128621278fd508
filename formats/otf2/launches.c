/* Links the launches of GPU kernels to those kernels.
 *
 * Score-P marks both with the id of the call site, and not of the launch. The k-th launch from a site is its
 * k-th kernel only if one thread launched them all onto one stream, and none is missing. A survey of the
 * ranks that have a GPU finds those sites. */
#include "base/text/text.h"
#include "formats/otf2/events.h"
#include "formats/otf2/survey.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum side { HOST, GPU, SIDES };

struct site {
    uint32_t id;
    const struct otf_location *locations[SIDES];
    uint64_t counts[SIDES];
    bool is_mixed;
};

/* What the survey finds in one rank. */
struct census {
    const struct otf_archive *archive;
    const struct otf_location *location;
    BY_ID(struct site) sites;
};

static bool is_site(const struct otf_definitions *definitions, OTF2_ParameterRef parameter, uint64_t value)
{
    return value <= UINT32_MAX &&
           text_equals(otf_name(definitions, by_id(definitions->parameters, parameter)), OTF_CALLSITE);
}

static enum side side_of(const struct otf_location *location)
{
    return location->in_stream.kind == EVT_GPU_STREAM ? GPU : HOST;
}

static OTF2_CallbackCode on_parameter(OTF_EVENT, OTF2_ParameterRef parameter, uint64_t value)
{
    struct census *census = context;
    if (!is_site(&census->archive->definitions, parameter, value))
        return OTF2_CALLBACK_SUCCESS;
    uint32_t index = map_number(&census->sites.ids, value);
    struct site *site = array_at(&census->sites, index);
    enum side side = side_of(census->location);
    site->id = (uint32_t)value;
    site->is_mixed |= site->locations[side] && site->locations[side] != census->location;
    site->locations[side] = census->location;
    site->counts[side]++;
    return OTF2_CALLBACK_SUCCESS;
}

static void survey_rank(void *context, size_t task, struct otf_surveyor *surveyor)
{
    struct census *census = (struct census *)context + task;
    const struct otf_archive *archive = census->archive = surveyor->archive;
    const struct otf_rank *rank = &archive->ranks.items[task];
    if (!rank->has_gpu || !import_takes_rank(archive->import, (uint32_t)task))
        return;
    for (census->location = rank->main; census->location < rank->main + rank->location_count;
         census->location++)
        if (census->location->in_stream.kind != EVT_METRIC_SOURCE)
            otf_survey_location(surveyor, census->location, census);
}

static void keep_certain_sites(struct otf_archive *archive, uint32_t rank, const struct census *census)
{
    for (size_t i = 0; i < census->sites.count; i++) {
        const struct site *site = &census->sites.items[i];
        if (!site->is_mixed && site->counts[HOST] == site->counts[GPU])
            map_number(&archive->launch_sites, map_pair(rank, site->id));
        else
            evt_note(archive->import->trace, EVT_REMARK, "GPU kernels whose launch is not certain",
                     site->counts[GPU]);
    }
}

static bool has_site_parameter(const struct otf_definitions *definitions)
{
    for (size_t i = 0; i < definitions->parameters.count; i++)
        if (text_equals(otf_string(definitions, definitions->parameters.items[i]), OTF_CALLSITE))
            return true;
    return false;
}

void otf_find_launch_sites(struct otf_archive *archive)
{
    if (!has_site_parameter(&archive->definitions))
        return;
    struct census *ranks = memory_zeroed(archive->ranks.count, sizeof *ranks);
    OTF2_EvtReaderCallbacks *callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_parameter);
    otf_survey(archive, callbacks, archive->ranks.count, survey_rank, ranks);
    for (uint32_t rank = 0; rank < archive->ranks.count; rank++) {
        keep_certain_sites(archive, rank, &ranks[rank]);
        by_id_free(ranks[rank].sites);
    }
    free(ranks);
}

void otf_link_launch(struct otf_reading *reading, OTF2_ParameterRef parameter, uint64_t site)
{
    const struct otf_archive *archive = reading->archive;
    const struct otf_location *location = reading->at.location;
    if (!is_site(&archive->definitions, parameter, site) ||
        map_get(&archive->launch_sites, map_pair(location->in_stream.rank, (uint32_t)site)) == MAP_ABSENT)
        return;
    evt_add(&reading->at.track, reading->at.now, EVT_LINK, EVT_NONE)->link = (struct evt_link){
        .end = side_of(location) == GPU ? EVT_LINK_TO : EVT_LINK_FROM,
        .type = EVT_LAUNCH,
        .id = (int64_t)map_pair(otf_next_serial(reading, site), (uint32_t)site),
    };
}
