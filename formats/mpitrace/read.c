/* Reads IBM mpitrace's JOBID.trc. The file has no header, only a record for each MPI call, one rank after
 * another.
 *
 *     f64 begin, f64 end, i32 rank, i32 event id, i32 source, i32 destination, i32 bytes,
 *     u32 parent, u32 grandparent, i32 I/O flag
 *
 * A first pass learns the value of MPI_PROC_NULL. */
#include <inttypes.h>

#include "base/text/text.h"
#include "formats/common/clocks/align.h"
#include "formats/common/detect/format.h"
#include "formats/mpitrace/rank.h"
#include "formats/mpitrace/sites.h"

enum { HEAD_BYTES = 1024 * MPITRACE_RECORD_SIZE };

/* Each rank counts whole microseconds from the moment when it left a barrier. Ranks that share cores leave it
 * milliseconds apart. */
static const struct clock_source CLOCKS = {CLOCKS_CLOSE, .resolution = 2000, .largest_offset = 20000000};

struct reading {
    struct import *import;
    struct stored_input *inputs;
    struct map started_ranks;
    struct mpitrace_sites sites;
    struct mpitrace_rank rank;
    uint32_t rank_number;
    int32_t null_peer;
};

struct record_file {
    struct input *input;
    enum mpitrace_order order;
};

/* Close the file's input even after a failure. */
static bool start_file(struct record_file *file, const struct reading *reading, uint32_t index,
                       struct fault *fault)
{
    struct input *input = file->input = stored_input_open(&reading->inputs[index], fault);
    if (!input || input_need(input, HEAD_BYTES, fault) == STEP_FAILED)
        return false;
    file->order = mpitrace_find_order(input->at, min_size((size_t)(input->end - input->at), HEAD_BYTES));
    return file->order != ORDER_NEITHER ||
           failf(fault, "%s: does not begin with mpitrace records", input->name);
}

static enum step next_record(struct record_file *file, const char **bytes, struct fault *fault)
{
    struct input *input = file->input;
    size_t left = (size_t)(input->end - input->at);
    enum step step =
        left >= MPITRACE_RECORD_SIZE ? STEP_ITEM : input_need(input, MPITRACE_RECORD_SIZE, fault);
    if (step == STEP_END && input->at < input->end) {
        fault_set_at(fault, input->name, "byte", input_offset(input, input->at),
                     "the file is cut: its last record has %td of %d bytes", input->end - input->at,
                     MPITRACE_RECORD_SIZE);
        return STEP_FAILED;
    }
    *bytes = input->at;
    if (step == STEP_ITEM)
        input->at += MPITRACE_RECORD_SIZE;
    return step;
}

/* Damage is left to the main pass. */
static void survey_file(struct reading *reading, uint32_t index)
{
    struct fault ignored = {0};
    struct record_file file;
    struct mpitrace_record record;
    const char *bytes;
    bool is_open = start_file(&file, reading, index, &ignored);
    while (is_open && !reading->null_peer && next_record(&file, &bytes, &ignored) == STEP_ITEM)
        if (!mpitrace_decode(bytes, file.order, &record))
            reading->null_peer = mpitrace_null_peer(&record);
    input_close(file.input);
}

/* Guesses the value of MPI_PROC_NULL when a record needs it, in a trace where no record reveals it. */
static void guess_null_peer(struct reading *reading, const struct mpitrace_record *record)
{
    enum mpitrace_role role = mpitrace_routine(record->routine)->role;
    bool receives = role == MPITRACE_RECEIVE || role == MPITRACE_POST || role == MPITRACE_EXCHANGE;
    if (!receives || record->source >= 0)
        return;
    /* Nothing is ever sent to MPI_PROC_NULL, so the source is more likely a wildcard. */
    reading->null_peer = record->source == NULL_PEER_MPICH ? NULL_PEER_OPEN_MPI : NULL_PEER_MPICH;
    evt_note(reading->import->trace, EVT_REMARK, "negative sources taken as MPI_ANY_SOURCE", 1);
}

static void end_rank(struct reading *reading)
{
    mpitrace_rank_close(&reading->rank);
    mpitrace_sites_end_rank(&reading->sites);
    reading->rank_number = EVT_NONE;
}

/* A file holds its ranks one after another, so one that comes back there belongs to a second run. */
static bool start_rank(struct reading *reading, uint32_t number, uint32_t file_index, struct fault *fault)
{
    struct import *import = reading->import;
    const char *path = import->paths[file_index];
    if (import->path_count > 1 && !import_claim_rank(import, number, 0, path, fault))
        return false;
    if (map_get(&reading->started_ranks, number) != MAP_ABSENT)
        return failf(fault,
                     "rank %" PRIu32 " has already been read from this file; give the trace of one run",
                     number);
    end_rank(reading);
    map_put(&reading->started_ranks, number, 0);
    reading->rank_number = number;
    mpitrace_rank_open(&reading->rank, import->trace, import->writer, number);
    return true;
}

static bool add_record(struct reading *reading, const struct record_file *file, uint32_t file_index,
                       const char *bytes, struct fault *fault)
{
    const struct input *input = file->input;
    struct mpitrace_record record;
    const char *flaw = mpitrace_decode(bytes, file->order, &record);
    if (flaw)
        return fail_at_byte(fault, input->name, input_offset(input, bytes), "damaged record: %s", flaw);

    if (record.rank != reading->rank_number) {
        struct fault cause = {0};
        if (!start_rank(reading, record.rank, file_index, &cause))
            return fail_at_byte(fault, input->name, input_offset(input, bytes), "%s", cause.text);
    }
    if (!reading->null_peer)
        guess_null_peer(reading, &record);
    uint32_t region = mpitrace_region(&reading->sites, reading->import, &record);
    return mpitrace_rank_add(&reading->rank, &record, region, reading->null_peer) ||
           fail_at_byte(fault, input->name, input_offset(input, bytes),
                        "more than %d calls of rank %" PRIu32 " overlap or are out of order",
                        MPITRACE_MAX_THREADS, record.rank);
}

static bool read_records(struct reading *reading, struct record_file *file, uint32_t file_index,
                         struct fault *fault)
{
    const char *bytes;
    enum step step;
    while ((step = next_record(file, &bytes, fault)) == STEP_ITEM)
        if (!add_record(reading, file, file_index, bytes, fault) && !import_salvage(reading->import, fault))
            return false;
    return step == STEP_END || import_salvage(reading->import, fault);
}

static bool read_file(struct reading *reading, uint32_t index, struct fault *fault)
{
    struct record_file file;
    bool done = start_file(&file, reading, index, fault) && read_records(reading, &file, index, fault);
    end_rank(reading);
    input_close(file.input);
    return done;
}

static bool read_files(struct reading *reading, struct fault *fault)
{
    for (uint32_t i = 0; i < reading->import->path_count; i++) {
        if (!import_store(reading->import, reading->import->paths[i], false, &reading->inputs[i], fault))
            return false;
        survey_file(reading, i);
    }
    align_clocks(reading->import, &CLOCKS);
    for (uint32_t i = 0; i < reading->import->path_count; i++)
        if (!read_file(reading, i, fault))
            return false;
    return true;
}

static bool read_trace(struct import *import, struct fault *fault)
{
    struct reading *reading = memory_zeroed(1, sizeof *reading);
    reading->import = import;
    reading->inputs = memory_zeroed(import->path_count, sizeof *reading->inputs);
    reading->rank_number = EVT_NONE;
    bool done = read_files(reading, fault);
    for (size_t i = 0; i < import->path_count; i++)
        stored_input_close(&reading->inputs[i]);
    free(reading->inputs);
    mpitrace_sites_free(&reading->sites);
    map_free(&reading->started_ranks);
    free(reading);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    bool holds = mpitrace_find_order(candidate->head, candidate->head_size) != ORDER_NEITHER;
    return holds ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_mpitrace = {
    .name = "mpitrace",
    .summary = "IBM mpitrace's .trc file",
    .probe = probe,
    .read = read_trace,
};
