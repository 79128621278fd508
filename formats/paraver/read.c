/* Reads a Paraver trace: its header and labels, and then its records twice (survey.h, crew.h). */

#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/detect/format.h"
#include "formats/paraver/crew.h"

/* Every piece of a batch has a share for each crew, and tiny shares would gain nothing. */
enum { MOST_CREWS = 32 };

struct reading {
    struct prv_run run;
    struct stored_input stored;
    uint64_t header_lines;
    struct prv_batch batch;
    struct crew **crews;
};

/* Leaves the batch at the first record. The first time, it reads the header. */
static bool start_batch(struct reading *reading, struct fault *fault)
{
    struct prv_run *run = &reading->run;
    input_close(reading->batch.input);
    prv_batch_free(&reading->batch);
    struct input *input = stored_input_open(&reading->stored, fault);
    reading->batch =
        (struct prv_batch){&run->header, input, run->import->options.jobs, run->survey.crew_count};
    if (!input)
        return false;
    char *line;
    size_t length;
    while (input->line < reading->header_lines)
        if (input_line(input, &line, &length, NULL, fault) != STEP_ITEM)
            return failf(fault, "%s: changed while it was being read", input->name);
    bool done = reading->header_lines || prv_header_read(&run->header, run->import->trace, input, fault);
    reading->header_lines = input->line;
    return done;
}

static bool take_batch(void *context, size_t crew, unsigned worker, struct fault *fault)
{
    (void)worker;
    const struct reading *reading = context;
    for (size_t i = 0; i < reading->batch.pieces.count; i++)
        crew_take_piece(reading->crews[crew], &reading->batch.pieces.items[i]);
    return fault_forward(fault, &reading->crews[crew]->fault);
}

static bool finish_crew(void *context, size_t crew, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    crew_finish(((const struct reading *)context)->crews[crew]);
    return true;
}

/* Adds up what all crews have found so far. */
static struct crew sum_crews(const struct reading *reading)
{
    struct crew all = {.damage = reading->batch.damage};
    for (unsigned i = 0; i < reading->run.survey.crew_count; i++) {
        const struct crew *crew = reading->crews[i];
        damage_add(&all.damage, crew->damage);
        all.last_record = max_i64(all.last_record, crew->last_record);
        all.last_state_end = max_i64(all.last_state_end, crew->last_state_end);
        all.running_threads += crew->running_threads;
    }
    return all;
}

/* A file that is cut between two lines ends before the time in its header, but so may one that was filtered.
 * It is surely cut if the application has begun and not ended. */
static bool check_whole(const struct reading *reading, struct fault *input_failure, struct fault *fault)
{
    const struct prv_header *header = &reading->run.header;
    struct import *import = reading->run.import;
    struct crew all = sum_crews(reading);
    if (all.damage.count) {
        fault_set_at(fault, reading->stored.name, "line", all.damage.line, "%s", all.damage.flaw);
        if (!import_salvage(import, fault))
            return false;
        import_note(import, EVT_NONE, EVT_DROPPED, "damaged lines", all.damage.count);
    }
    bool must_reach_end = header->is_own || (all.running_threads > 0 && !header->is_excerpt);
    if (must_reach_end && (all.last_record < header->end_time || (header->is_own && all.running_threads > 0)))
        fault_set_at(input_failure, reading->stored.name, "line", reading->batch.input->line,
                     "the file is cut: its records end at %s, and the run at %s",
                     text_duration((double)all.last_record).text,
                     text_duration((double)header->end_time).text);
    if (!fault_forward(fault, input_failure))
        return import_salvage(import, fault);
    import_note(import, EVT_NONE, EVT_GUESSED,
                "that files are whole although they end before the time in their header",
                max_i64(all.last_record, all.last_state_end) < header->end_time);
    return true;
}

static bool take_batches(struct reading *reading, struct fault *fault)
{
    struct import *import = reading->run.import;
    unsigned count = reading->run.survey.crew_count;
    struct fault input_failure = {0};
    while ((import->options.salvage || !sum_crews(reading).damage.count) &&
           prv_batch_next(&reading->batch, &input_failure) == STEP_ITEM)
        if (!parallel_run(count, count, take_batch, reading, fault) || !evt_writer_ok(import->writer, fault))
            return false;
    return check_whole(reading, &input_failure, fault);
}

static bool write_threads(struct reading *reading, struct fault *fault)
{
    struct prv_run *run = &reading->run;
    struct evt_trace *trace = run->import->trace;
    unsigned count = run->survey.crew_count;
    run->unknown_communicator =
        evt_define_communicator(trace, &(struct evt_communicator){.name = "(not recorded)"});
    run->arrow_name = evt_define_name(trace, "dependency");
    run->begin_region = import_region(run->import, &(struct evt_region){.name = "Thread begins"});
    run->end_region = import_region(run->import, &(struct evt_region){.name = "Thread ends"});
    run->threads = memory_zeroed(run->header.rank_of.count + 1, sizeof(struct prv_thread *));
    reading->crews = memory_zeroed(count, sizeof(struct crew *));
    for (unsigned i = 0; i < count; i++) {
        reading->crews[i] = memory_zeroed(1, sizeof(struct crew));
        *reading->crews[i] = (struct crew){run, i, {run->import, &run->labels}};
    }
    bool done = take_batches(reading, fault);
    parallel_run(count, count, finish_crew, reading, fault);
    for (unsigned i = 0; i < count; i++) {
        done = fault_forward(fault, &reading->crews[i]->fault) && done;
        free(reading->crews[i]);
    }
    free(reading->crews);
    free(run->threads);
    return done;
}

static bool read_trace(struct import *import, struct fault *fault)
{
    if (import->path_count > 1)
        return failf(fault, "%s and %s are two Paraver traces, and each is a whole run: name one of them",
                     import->paths[0], import->paths[1]);
    struct reading reading = {.run.import = import};
    struct prv_run *run = &reading.run;
    run->survey.crew_count = (unsigned)min_size(import->options.jobs, MOST_CREWS);
    bool done = import_store(import, import->paths[0], false, &reading.stored, fault) &&
                start_batch(&reading, fault) &&
                prv_labels_read(&run->labels, import, import->paths[0], fault) &&
                prv_survey_take(&run->survey, &reading.batch, import->options.salvage, fault) &&
                start_batch(&reading, fault) && write_threads(&reading, fault);
    input_close(reading.batch.input);
    prv_batch_free(&reading.batch);
    prv_survey_free(&run->survey);
    prv_labels_free(&run->labels);
    prv_header_free(&run->header);
    stored_input_close(&reading.stored);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    return text_starts_with(input_text_start(candidate->head), PRV_MAGIC) ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_paraver = {
    .name = "paraver",
    .summary = "Paraver traces, as from Extrae: NAME.prv with its .pcf and .row",
    .probe = probe,
    .read = read_trace,
};
