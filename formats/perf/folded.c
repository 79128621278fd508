/* Reads folded stacks, from which flame graphs are drawn. Each line is a stack, starting at its root, and
 * then a weight without a unit:
 *
 *     main;solve;std::vector<int>::push_back(int const&) 12
 */
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/common/detect/format.h"
#include "formats/perf/samples.h"

/* Cuts the weight and the blanks around it from the end of a line. */
static bool take_weight(struct piece *line, int64_t *weight)
{
    const char *end = line->end;
    while (end > line->start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    const char *digits = end;
    while (digits > line->start && decimal_is_digit(digits - 1, end))
        digits--;
    const char *stack_end = digits;
    while (stack_end > line->start && (stack_end[-1] == ' ' || stack_end[-1] == '\t'))
        stack_end--;
    if (stack_end == digits || decimal_scaled(digits, end, 0, weight) != end)
        return false;
    line->end = stack_end;
    return true;
}

static bool is_ignored(const char *line)
{
    return *line == '#' || strchr("\r\n", line[strspn(line, " \t")]);
}

static uint32_t path_of(struct samples *samples, struct piece stack)
{
    for (const char *end = stack.end; end;) {
        const char *separator = memrchr(stack.start, ';', (size_t)(end - stack.start));
        samples_add_frame(samples,
                          &(struct perf_frame){{separator ? separator + 1 : stack.start, end}, {end, end}});
        end = separator;
    }
    return samples_take_stack(samples);
}

static bool read_file(struct samples *samples, struct input *input, struct fault *fault)
{
    char *line;
    size_t length;
    bool is_ended;
    uint64_t stacks = 0, with_two_weights = 0;
    enum step step;
    while ((step = input_line(input, &line, &length, &is_ended, fault)) == STEP_ITEM) {
        if (memchr(line, '\0', length))
            return fail_at_line(fault, input->name, input->line,
                                "this line holds a zero byte, so the file is not text");
        if (is_ignored(line))
            continue;
        struct piece stack = {line + strspn(line, " \t"), line + length};
        struct perf_heading heading = perf_bare_heading((struct piece){line, line}, EVT_UNKNOWN);
        if (!take_weight(&stack, &heading.period))
            return fail_at_line(fault, input->name, input->line, "the stack has no whole number after it%s",
                                is_ended ? "" : ": the file is cut short");
        if (!is_ended)
            import_note(samples->import, EVT_NONE, EVT_GUESSED,
                        "that the last weight is whole, though the file may be cut short", 1);
        samples_add(samples, &heading, path_of(samples, stack));
        stacks++;
        with_two_weights += take_weight(&stack, &heading.period);
    }
    if (stacks > 1 && with_two_weights == stacks)
        return fail_at_line(fault, input->name, 1,
                            "every stack has two weights, as for a differential flame graph; read the two "
                            "profiles, and compare them with evt-diff");
    return step == STEP_END;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return samples_read_run(import, read_file, fault);
}

/* The format has no signature. So nearly all lines must end in a weight, and a good part of them must have
 * several frames. */
static enum recognition probe(const struct candidate *candidate)
{
    size_t stacks = 0, deep_stacks = 0, others = 0;
    for (const char *at = candidate->head; *at; at += strspn(at, "\r\n")) {
        struct piece line = {at, at + strcspn(at, "\r\n")};
        int64_t weight;
        at = line.end;
        if (is_ignored(line.start))
            continue;
        bool is_stack = take_weight(&line, &weight);
        stacks += is_stack;
        deep_stacks += is_stack && memchr(line.start, ';', piece_size(line));
        others += !is_stack && *at;
    }
    bool is_text = strlen(candidate->head) == candidate->head_size;
    return is_text && deep_stacks && 4 * deep_stacks >= stacks && 4 * others <= stacks ? HOLDS_PROFILE
                                                                                       : NOT_RECOGNISED;
}

const struct format format_folded = {
    .name = "folded",
    .summary = "folded stacks, as for flame graphs",
    .probe = probe,
    .read = read_run,
};
