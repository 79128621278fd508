#include "analysis/findings/findings.h"

#include "base/text/text.h"

static void free_finding(struct run_finding *finding)
{
    array_free(&finding->ranks);
    free(finding->site);
    free(finding->text);
}

void findings_add(struct findings *findings, struct run_finding finding)
{
    finding.number = findings->added++;
    if (finding.standing == STANDING_LOSS && !findings_would_take(findings, finding.gain))
        free_finding(&finding);
    else
        *array_push(&findings->list) = finding;
}

static int most_important_first(const void *left, const void *right)
{
    const struct run_finding *a = left, *b = right;
    int order = COMPARE(a->standing, b->standing);
    order = order ? order : COMPARE(b->gain, a->gain);
    return order ? order : COMPARE(a->number, b->number);
}

void findings_sort(struct findings *findings)
{
    array_sort(&findings->list, most_important_first);
}

size_t findings_count(const struct findings *findings, enum standing standing)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        count += findings->list.items[i].standing == standing;
    return count;
}

int64_t findings_gain(const struct findings *findings, const char *kind)
{
    int64_t gain = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        gain += text_equals(findings->list.items[i].kind, kind) ? findings->list.items[i].gain : 0;
    return gain;
}

void findings_drop(struct findings *findings, const char *kind)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        if (text_equals(findings->list.items[i].kind, kind))
            free_finding(&findings->list.items[i]);
        else
            findings->list.items[kept++] = findings->list.items[i];
    }
    findings->list.count = kept;
}

const char *findings_verdict(const struct findings *findings)
{
    if (findings_count(findings, STANDING_LOSS))
        return "Each gain is what the run would save if that cause alone were removed.";
    if (findings_count(findings, STANDING_ALARM))
        return "No loss of 3% or more was found in what could be measured.";
    if (findings_count(findings, STANDING_UNEXPLAINED))
        return "No cause in the program itself was found that costs the run 3% or more.";
    if (findings->lies_outside_run)
        return "No finding: the stream holds nothing between the end of MPI_Init and the start of "
               "MPI_Finalize.";
    if (!findings->can_judge || findings->has_unseen_waiting)
        return "No finding, but the trace shows too little of who waits for whom to call the run healthy.";
    if (findings->has_unseen_threads)
        return "No finding between the ranks. What their threads lose was not recorded.";
    if (findings->is_inefficient)
        return "No finding: efficiency is low, but no single cause was found that costs the run 3% or more.";
    if (findings->is_of_eztrace)
        return "No finding: the run looks healthy, unless it waits in calls that EZTrace leaves out: "
               "MPI_Mprobe, "
               "fences, neighbourhood collectives and MPI-IO.";
    return "No finding: the run looks healthy, and no cause costs it 3% or more.";
}

void findings_tabulate(const struct findings *findings, const char *stream, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT},    {"gain_ns", COLUMN_TIME},        {"ranks", COLUMN_LIST},
        {"region", COLUMN_TEXT},  {"site", COLUMN_TEXT},           {"text", COLUMN_TEXT},
        {"command", COLUMN_TEXT}, {"gain_share", COLUMN_FRACTION}, {"device", COLUMN_ID},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct run_finding *finding = &findings->list.items[i];
        bool is_loss = finding->standing == STANDING_LOSS;
        char *command = command_line(&finding->command, stream);
        table_text(table, finding->kind);
        table_integer_if(table, is_loss, finding->gain);
        table_list(table, finding->ranks.items, finding->ranks.count);
        table_text(table, finding->region);
        table_text(table, finding->site);
        table_text(table, finding->text);
        table_text(table, command);
        if (is_loss)
            table_real(table, (double)finding->gain / (double)findings->runtime);
        else
            table_absent(table);
        table_integer_if(table, finding->has_device, finding->device);
        free(command);
    }
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        free_finding(&findings->list.items[i]);
    array_free(&findings->list);
}
