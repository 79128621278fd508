/* The report as one screen of text: efficiency, the findings, the hot regions, and what to beware of. */
#include <math.h>

#include "analysis/report/findings.h"
#include "base/text/text.h"

/* The losses stop where they would push the rest off a screen of this size. */
enum { COLUMNS = 80, LINES = 24, INDENT = 3, MOST_CONTEXT = 3 };

/* If the text begins with a unit of time, returns its width with the blank before it, and otherwise 0. A unit
 * stays on the line of its number. */
static size_t unit_width(const char *text)
{
    size_t prefix = text ? strspn(text, "num") : 0;
    return text && prefix <= 1 && text[prefix] == 's' && strchr(" ,.:", text[prefix + 1])
               ? 1 + strcspn(text, " ")
               : 0;
}

/* Breaks the text into lines at blanks. `column` is where the current line stands. */
static void write_wrapped(struct output *output, size_t column, const char *text)
{
    char *copy = memory_printf("%s", text);
    bool is_first = true;
    for (char *rest = copy, *word; (word = strsep(&rest, " ")); is_first = false) {
        size_t width = text_width(word);
        if (!is_first && column + 1 + width + unit_width(rest) > COLUMNS) {
            output_printf(output, "\n%*s", INDENT, "");
            column = INDENT;
        } else if (!is_first) {
            output_char(output, ' ');
            column++;
        }
        text_write(output, word, TEXT_TERMINAL);
        column += width;
    }
    output_char(output, '\n');
    free(copy);
}

static void write_factor(struct output *output, const char **separator, const char *name, double factor)
{
    if (isnan(factor))
        return;
    output_printf(output, "%s%s %.0f%%", *separator, name, 100 * factor);
    *separator = ", ";
}

static void write_heading(const struct results *results, const char *title, struct output *output)
{
    const struct efficiency *times = &results->times;
    text_write(output, title, TEXT_TERMINAL);
    output_printf(output, ": %s rank%s, %s%s%s\n", text_count((int64_t)results->ranks).text,
                  results->ranks == 1 ? "" : "s",
                  results->flat.options.metric ? "no times"
                                               : text_duration((double)results->findings.runtime).text,
                  times->has_pauses ? " recorded" : "",
                  times->starts_at_init && times->ends_at_finalize ? " from MPI_Init to MPI_Finalize" : "");
    if (!times->ranks.count || !times->runtime)
        return;
    struct efficiency_factors factors = efficiency_factors(times);
    bool is_whole = !isnan(factors.parallel);
    const char *separator = "";
    write_factor(output, &separator, is_whole ? "Efficiency" : "Process efficiency",
                 is_whole ? factors.parallel : factors.process);
    separator = ": ";
    if (factors.busiest->mpi) {
        write_factor(output, &separator, "balance", factors.load_balance);
        write_factor(output, &separator, "communication", times->ideal_runtime ? NAN : factors.communication);
        write_factor(output, &separator, "serialisation", factors.serialisation);
        write_factor(output, &separator, "transfer", factors.transfer);
    }
    write_factor(output, &separator, "threads", factors.thread);
    output_char(output, '\n');
}

static void write_command(const struct command *command, const char *stream, struct output *output)
{
    char *line = command_line(command, stream);
    output_printf(output, "%*s$ %s\n", INDENT, "", line);
    free(line);
}

static void write_cause(const struct findings *findings, size_t index, const char *stream,
                        struct output *output)
{
    const struct run_finding *finding = &findings->list.items[index];
    char *text = finding->standing != STANDING_LOSS
                     ? memory_printf("%zu. %s", index + 1, finding->text)
                     : memory_printf("%zu. Gain %s (%.0f%%), %s. %s", index + 1,
                                     text_duration((double)finding->gain).text,
                                     100 * (double)finding->gain / (double)findings->runtime, finding->kind,
                                     finding->text);
    char *advice = strstr(text, " " SAMPLING_ADVICE);
    for (size_t earlier = 0; advice && earlier < index; earlier++)
        if (strstr(findings->list.items[earlier].text, SAMPLING_ADVICE))
            *advice = '\0';
    write_wrapped(output, 0, text);
    write_command(&finding->command, stream, output);
    free(text);
}

static void write_asides(const struct findings *findings, const char *stream, struct output *output)
{
    size_t contexts = 0, warnings = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct run_finding *finding = &findings->list.items[i];
        if (finding->standing == STANDING_CONTEXT && contexts++ < MOST_CONTEXT) {
            output_printf(output, "%s%*s", contexts == 1 ? "\nHot regions:\n" : "", INDENT, "");
            write_wrapped(output, INDENT, finding->text);
            if (contexts == 1 && !findings_count(findings, STANDING_LOSS))
                write_command(&finding->command, stream, output);
        } else if (finding->standing == STANDING_WARNING) {
            output_text(output, warnings++ ? "Note: " : "\nNote: ");
            text_write(output, finding->text, TEXT_TERMINAL);
            output_char(output, '\n');
        }
    }
}

static size_t count_lines(const struct output *text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text->buffer.count; i++)
        lines += text->buffer.items[i] == '\n';
    return lines;
}

void findings_write_text(const struct results *results, const char *title, const char *stream,
                         struct output *output)
{
    const struct findings *findings = &results->findings;
    struct output causes, asides;
    output_to_memory(&causes);
    output_to_memory(&asides);
    write_heading(results, title, &causes);
    if (results->trace->flags & EVT_PARTIAL)
        output_text(&causes, "The trace is partial, and every figure covers only what could be read.\n");
    output_char(&causes, '\n');
    write_asides(findings, stream, &asides);
    size_t losses = findings_count(findings, STANDING_LOSS),
           alarms = findings_count(findings, STANDING_ALARM),
           count = alarms + losses + findings_count(findings, STANDING_UNEXPLAINED);
    size_t shown = 0, size = causes.buffer.count;
    for (; shown < count; shown++, size = causes.buffer.count) {
        write_cause(findings, shown, stream, &causes);
        if (shown > alarms && count_lines(&causes) + count_lines(&asides) + (shown + 1 < count) > LINES)
            break;
    }
    output_write(output, causes.buffer.items, size);
    if (shown < count)
        output_printf(output, "%zu smaller finding%s; -f json and -f html show all.\n", count - shown,
                      count - shown == 1 ? " follows" : "s follow");
    if (!losses)
        write_wrapped(output, 0, findings_verdict(findings));
    output_write(output, asides.buffer.items, asides.buffer.count);
    output_discard(&causes);
    output_discard(&asides);
}
