/* Reads the text of `perf script`; lines.h shows a sample. */
#include "base/text/text.h"
#include "formats/common/detect/format.h"
#include "formats/perf/samples.h"

/* When its messages are captured too, perf's complaints about symbols come before the first sample. */
enum { MOST_LINES_ABOVE = 64 };

/* perf prints a tab or a blank, and then an address in 16 columns. */
enum { PADDED_ADDRESS_END = 17 };

struct script {
    struct samples *samples;
    struct input *input;

    /* The current sample. It ends only with the next heading, so that stray blank lines change nothing. */
    enum { NO_SAMPLE, LIKELY_SAMPLE, SURE_SAMPLE } state;
    struct perf_heading heading; /* it points into heading_text */
    ARRAY(char) heading_text;
    uint64_t heading_line;
    bool has_frames;
    bool follows_blank, has_headings, has_stacks;
    uint64_t sample_count, lines_above, lost_records;
};

static bool is_wanted(const struct script *script)
{
    struct piece event = script->heading.event;
    for (const char *kind = script->samples->import->options.kinds; kind;) {
        size_t size = strcspn(kind, ",");
        if (size <= piece_size(event) && memcmp(kind, event.start, size) == 0 &&
            (size == piece_size(event) || event.start[size] == ':'))
            return true;
        if (!kind[size])
            return false;
        kind += size + 1;
    }
    return true;
}

static bool end_sample(struct script *script, struct fault *fault)
{
    bool is_stray = script->state == LIKELY_SAMPLE && !script->has_frames && script->heading.tid < 0;
    if (is_stray && (script->sample_count || ++script->lines_above > MOST_LINES_ABOVE))
        return fail_at_line(fault, script->input->name, script->heading_line,
                            "this line is neither a sample's heading nor a frame");
    if (script->state != NO_SAMPLE && !is_stray && is_wanted(script)) {
        struct perf_frame frame = {.symbol = script->heading.event, .object = script->heading.event};
        frame.symbol.end = frame.object.end = frame.symbol.start;
        if (!script->has_frames) {
            perf_parse_only_frame(&script->heading, &frame);
            samples_add_frame(script->samples, &frame);
        }
        samples_add(script->samples, &script->heading, samples_take_stack(script->samples));
    }
    script->sample_count += script->state != NO_SAMPLE && !is_stray;
    script->state = NO_SAMPLE;
    script->has_frames = false;
    script->samples->stack.count = 0; /* if the sample was not wanted */
    return true;
}

static void begin_sample(struct script *script, struct piece line)
{
    char *text =
        memcpy(array_reserve(&script->heading_text, piece_size(line) + 1), line.start, piece_size(line));
    bool is_sure = perf_parse_heading((struct piece){text, text + piece_size(line)}, &script->heading);
    script->state = is_sure ? SURE_SAMPLE : LIKELY_SAMPLE;
    script->heading_line = script->input->line;
}

/* With only `-F ip,sym`, a sample has no heading and starts after a blank line. */
static bool add_frame(struct script *script, struct piece line, const struct perf_frame *frame,
                      struct fault *fault)
{
    if (!script->has_headings && (script->follows_blank || script->state == NO_SAMPLE)) {
        if (!end_sample(script, fault))
            return false;
        begin_sample(script, (struct piece){line.start, line.start});
    }
    if (script->state == NO_SAMPLE)
        return fail_at_line(fault, script->input->name, script->input->line,
                            "this frame has no heading above it");
    script->has_stacks |= script->has_headings || *line.start == '\t';
    script->has_frames = true;
    samples_add_frame(script->samples, frame);
    return true;
}

/* The field `srcline` puts "  solver.c:12" under a frame. */
static bool is_source_line(const struct script *script, struct piece line)
{
    return script->state != NO_SAMPLE && !script->follows_blank && text_starts_with(line.start, "  ");
}

static bool has_padded_address(struct piece line)
{
    const char *address = line.start + strspn(line.start, "\t ");
    return address + strcspn(address, " \r\n") - line.start == PADDED_ADDRESS_END;
}

/* Of a recording without stacks, `-F ip,sym` prints one frame for each sample, after a blank. */
static bool parse_bare_sample(struct piece line, struct perf_frame *frame)
{
    return *line.start == ' ' && has_padded_address(line) && perf_parse_frame(line, frame) &&
           piece_size(frame->symbol);
}

/* A command such as "dd" looks like an address, so a line without a tab is first tried as a heading. */
static bool take_line(struct script *script, struct piece line, struct fault *fault)
{
    struct perf_frame frame;
    if (LIKELY(*line.start == '\t'))
        return perf_parse_frame(line, &frame) ? add_frame(script, line, &frame, fault)
                                              : fail_at_line(fault, script->input->name, script->input->line,
                                                             "a frame does not start with an address");
    struct perf_heading heading;
    if (!perf_parse_heading(line, &heading)) {
        if (!script->has_headings && parse_bare_sample(line, &frame))
            return add_frame(script, line, &frame, fault) && end_sample(script, fault);
        bool may_be_frame = script->state == SURE_SAMPLE ||
                            (script->state == LIKELY_SAMPLE && !script->follows_blank && script->has_frames);
        if (may_be_frame && perf_parse_frame(line, &frame))
            return add_frame(script, line, &frame, fault);
        if (is_source_line(script, line))
            return true;
        if (script->state == SURE_SAMPLE)
            return fail_at_line(fault, script->input->name, script->input->line,
                                "this line is neither a sample's heading nor a frame");
    }
    if (!end_sample(script, fault))
        return false;
    script->has_headings = true;
    begin_sample(script, line);
    return true;
}

/* perf ends every line, and every stack with a blank one. Editors and shells drop those at a file's end. */
static bool read_lines(struct script *script, struct fault *fault)
{
    struct input *input = script->input;
    char *line;
    size_t length;
    bool is_ended;
    enum step step;
    while ((step = input_line(input, &line, &length, &is_ended, fault)) == STEP_ITEM) {
        bool is_blank = !length || (line[length - 1] <= ' ' && !line[strspn(line, " \t")]);
        if (UNLIKELY(memchr(line, '\0', length)))
            return fail_at_line(fault, input->name, input->line,
                                "this line holds a zero byte, so the file is not text");
        if (UNLIKELY(!is_ended && !is_blank && line[length - 1] != ')'))
            return fail_at_line(fault, input->name, input->line,
                                "the line has no end: the file is cut short");
        /* Options such as --show-task-events print other records between the samples. */
        const char *record = *line == '\t' ? NULL : strstr(line, "PERF_RECORD_");
        script->lost_records += record && text_starts_with(record, "PERF_RECORD_LOST");
        if (record || *line == '#')
            continue;
        if (!is_blank && !take_line(script, (struct piece){line, line + length}, fault))
            return false;
        script->follows_blank = is_blank;
    }
    if (step == STEP_FAILED)
        return false;
    struct import *import = script->samples->import;
    import_note(import, EVT_NONE, EVT_GUESSED,
                "that the last stack is whole, though the file may be cut short",
                script->has_stacks && !script->follows_blank);
    return end_sample(script, fault);
}

static bool read_file(struct samples *samples, struct input *input, struct fault *fault)
{
    struct script script = {.samples = samples, .input = input};
    bool done = read_lines(&script, fault);
    import_note(samples->import, EVT_NONE, EVT_REMARK, "lines above the first sample", script.lines_above);
    import_note(samples->import, EVT_NONE, EVT_DROPPED, "batches of samples that perf lost",
                script.lost_records);
    array_free(&script.heading_text);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return samples_read_run(import, read_file, fault);
}

/* A table of numbers may be padded as addresses are, but its numbers have no hexadecimal letters. */
static bool is_no_decimal_number(struct piece line)
{
    return strspn(line.start, " 0123456789") < PADDED_ADDRESS_END;
}

/* Looks for a frame that stands under a heading or on its line, or that has perf's own tab and padding. */
static enum recognition probe(const struct candidate *candidate)
{
    bool follows_heading = false, are_all_bare = true;
    size_t lines = 0;
    for (const char *at = candidate->head + input_mark_size(candidate->head);
         *at && lines <= MOST_LINES_ABOVE; at += strspn(at, "\r\n")) {
        struct piece line = {at, at + strcspn(at, "\r\n")};
        at = line.end;
        if (*line.start == '#' ||
            memmem(line.start, piece_size(line), "PERF_RECORD_", strlen("PERF_RECORD_")))
            continue;
        struct perf_heading heading;
        struct perf_frame frame;
        bool is_heading = perf_parse_heading(line, &heading) &&
                          (heading.time >= 0 || heading.tid >= 0 || heading.period >= 0);
        bool is_padded = *line.start == '\t' && has_padded_address(line);
        are_all_bare = are_all_bare && !is_heading && parse_bare_sample(line, &frame);
        if (are_all_bare && is_no_decimal_number(line))
            return HOLDS_TRACE;
        if (is_heading ? perf_parse_only_frame(&heading, &frame) &&
                             (piece_size(heading.event) || piece_size(frame.object))
                       : perf_parse_frame(line, &frame) &&
                             (is_padded || (follows_heading && piece_size(frame.object))))
            return HOLDS_TRACE;
        follows_heading = is_heading;
        lines++;
    }
    return NOT_RECOGNISED;
}

const struct format format_perf = {
    .name = "perf",
    .summary = "text of Linux's perf script",
    .probe = probe,
    .read = read_run,
    .has_kinds = true,
};
