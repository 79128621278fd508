#include "formats/paraver/survey.h"

#include <assert.h>

#include "base/hash.h"

/* Channels share this many counters, so that memory stays flat when every message has a tag of its own. If
 * two channels share a counter, their sequence numbers have gaps, but both ends of a message still agree. */
enum { CHANNEL_COUNTERS = 1 << 18, FIRST_OPENMP_TYPE = 60000001 };

/* A thread's part in a collective. The first three fields are its key, so the root comes first. */
struct member {
    int64_t communicator, number, is_not_root;
    int64_t time, thread;
};

enum { MEMBER_KEY_WORDS = 3 };

struct surveyor {
    struct survey *survey;
    const struct prv_header *header;
    int64_t message_count, *channel_counts;
    struct map collective_counts; /* by rank and communicator */
    struct member *latest;        /* by rank */
    struct sorter *members;
    bool has_parallel_work;
};

static void add_cue(struct survey *survey, struct cue cue)
{
    *(struct cue *)sorter_add(survey->cues[cue.thread % survey->crew_count], sizeof cue) = cue;
}

static void take_message(struct surveyor *surveyor, uint32_t sender, const int64_t *fields)
{
    int64_t id = ++surveyor->message_count;
    uint32_t receiver = (uint32_t)fields[FIELD_RECEIVER];
    const uint32_t *rank_of = surveyor->header->rank_of.items;
    int64_t channel[] = {rank_of[sender], rank_of[receiver], fields[FIELD_TAG]};
    int64_t sequence = ++surveyor->channel_counts[hash_bytes(channel, sizeof channel) % CHANNEL_COUNTERS];
    int64_t tag = fields[FIELD_TAG], bytes = max_i64(fields[FIELD_BYTES], EVT_UNKNOWN);
    add_cue(surveyor->survey,
            (struct cue){fields[FIELD_TIME], sender, CUE_SEND, receiver, id, sequence, tag, bytes});
    if (fields[FIELD_POSTED] < fields[FIELD_RECEIVED])
        add_cue(surveyor->survey, (struct cue){fields[FIELD_POSTED], receiver, CUE_POST, sender, id});
    add_cue(surveyor->survey,
            (struct cue){fields[FIELD_RECEIVED], receiver, CUE_RECEIVE, sender, id, sequence, tag, bytes});
}

static void take_events(struct surveyor *surveyor, const struct prv_record *record)
{
    const int64_t *fields = record->fields;
    uint32_t rank = surveyor->header->rank_of.items[record->thread];
    struct member *latest = &surveyor->latest[rank];
    bool is_root = false;
    for (const int64_t *pair = fields + FIELD_FIRST_TYPE; pair < fields + record->field_count; pair += 2) {
        if ((pair[0] >= TYPE_MPI_POINT_TO_POINT && pair[0] <= TYPE_MPI_IO) || pair[0] == FIRST_OPENMP_TYPE) {
            surveyor->survey->only_measures[surveyor->header->tasks.items[rank].application] = false;
            surveyor->has_parallel_work = true;
        }
        is_root |= pair[0] == TYPE_IS_ROOT && pair[1];
        if (pair[0] != TYPE_COMMUNICATOR)
            continue;
        uint32_t communicator = prv_find_communicator(surveyor->header, rank, pair[1]);
        uint32_t number = map_get(&surveyor->collective_counts, map_pair(rank, communicator)) + 1;
        map_put(&surveyor->collective_counts, map_pair(rank, communicator), number);
        *latest = (struct member){communicator, number, true, fields[FIELD_TIME], record->thread};
        *(struct member *)sorter_add(surveyor->members, sizeof *latest) = *latest;
    }
    if (is_root && latest->is_not_root) {
        latest->is_not_root = false;
        *(struct member *)sorter_add(surveyor->members, sizeof *latest) = *latest;
    }
}

static void take_share(struct surveyor *surveyor, const struct prv_share *share)
{
    for (const struct prv_record *record = NULL; (record = prv_next_record(share, record));) {
        if (record->kind == PRV_MESSAGE)
            take_message(surveyor, record->thread, record->fields);
        else if (record->kind == PRV_EVENTS)
            take_events(surveyor, record);
    }
}

static bool announce_roots(struct surveyor *surveyor, struct fault *fault)
{
    struct member root = {.number = -1};
    const void *item;
    enum step step;
    while ((step = sorter_next(surveyor->members, &item, NULL, fault)) == STEP_ITEM) {
        const struct member *member = item;
        if (!member->is_not_root)
            root = *member;
        else if (member->communicator == root.communicator && member->number == root.number)
            add_cue(surveyor->survey,
                    (struct cue){member->time, (uint32_t)member->thread, CUE_ROOT, root.thread});
    }
    return step == STEP_END;
}

bool prv_survey_take(struct survey *survey, struct prv_batch *batch, bool passes_damage, struct fault *fault)
{
    const struct prv_header *header = batch->header;
    size_t applications = header->applications.count;
    assert(survey->crew_count > 0);
    survey->cues = memory_zeroed(survey->crew_count, sizeof(struct sorter *));
    for (unsigned i = 0; i < survey->crew_count; i++)
        survey->cues[i] = sorter_new(1, SORTER_USUAL_MEMORY / survey->crew_count);
    survey->only_measures = memset(memory_zeroed(applications + 1, sizeof(bool)), true, applications);
    struct surveyor surveyor = {.survey = survey,
                                .header = header,
                                .channel_counts = memory_zeroed(CHANNEL_COUNTERS, sizeof(int64_t)),
                                .latest = memory_zeroed(header->tasks.count + 1, sizeof(struct member)),
                                .members = sorter_new(MEMBER_KEY_WORDS, SORTER_USUAL_MEMORY / 4)};
    batch->crew_count = 1;
    batch->skims = applications == 1;
    while ((passes_damage || !batch->damage.count) && prv_batch_next(batch, &(struct fault){0}) == STEP_ITEM)
        for (size_t i = 0; i < batch->pieces.count; i++)
            take_share(&surveyor, batch->pieces.items[i].shares.items);
    if (applications == 1 || !surveyor.has_parallel_work)
        memset(survey->only_measures, false, applications);
    bool done = announce_roots(&surveyor, fault);
    free(surveyor.channel_counts);
    free(surveyor.latest);
    map_free(&surveyor.collective_counts);
    sorter_free(surveyor.members);
    return done;
}

void prv_survey_free(struct survey *survey)
{
    for (unsigned i = 0; survey->cues && i < survey->crew_count; i++)
        sorter_free(survey->cues[i]);
    free(survey->cues);
    free(survey->only_measures);
}
