/* Puts a variance result into sentences. */
#include "analysis/variance/views/variance_report.h"
#include "base/text/text.h"
#include "render/table/table_write.h"

enum { TOLD_FINDINGS = 3, TOLD_EDGES = 2, TOLD_FACTORS = 2, NAMED_RANKS_SIZE = 40 };

static const double LOW_COVERAGE = 0.5;

/* Returns a name such as "Rank 2", "Ranks 0-3,7" or "64 ranks", which the caller frees. */
static char *name_ranks(const struct finding *finding)
{
    struct output list;
    output_to_memory(&list);
    struct cell cell = {
        .type = CELL_LIST, .count = (uint32_t)finding->ranks.count, .list = finding->ranks.items};
    table_write_readable(&list, &cell, COLUMN_LIST);
    char *name = list.buffer.count > NAMED_RANKS_SIZE
                     ? memory_printf("%zu ranks", finding->ranks.count)
                     : memory_printf("Rank%s %.*s", finding->ranks.count > 1 ? "s" : "",
                                     (int)list.buffer.count, (const char *)list.buffer.items);
    output_discard(&list);
    return name;
}

char *variance_sentence(const struct finding *finding)
{
    static const char *const verbs[FRAGMENT_KIND_COUNT] = {"ran", "communicated", "did I/O"};
    char *ranks = name_ranks(finding);
    char *sentence =
        finding->is_imbalance
            ? memory_printf("%s took longer than other ranks for the same code nearly every time, %s more%s. "
                            "That is imbalance: more work, or a slower node.",
                            ranks, text_duration((double)finding->lost).text,
                            finding->ranks.count > 1 ? " in all" : "")
            : memory_printf("%s %s at %.0f%% from %s to %s; %s lost%s.", ranks, verbs[finding->kind],
                            100 * performance_of(finding->covered, finding->lost),
                            text_duration((double)finding->period.start).text,
                            text_duration((double)finding->period.end).text,
                            text_duration((double)finding->lost).text,
                            finding->ranks.count > 1 ? " in all" : "");
    free(ranks);
    return sentence;
}

static void tell_diagnosis(const struct finding *finding, struct table *table)
{
    if (finding->was_suspended)
        table_finding(table, "  Cycles did not grow with the time: the process was off the processor.");
    for (size_t i = 0; i < min_size(finding->factors.count, TOLD_FACTORS); i++) {
        const struct factor *factor = &finding->factors.items[i];
        table_finding(table, "  %s rose from %.3g to %.3g a fragment, which explains %.0f%% of the loss%s%s.",
                      factor->counter, factor->usual, factor->seen, 100 * factor->explained,
                      factor->meaning ? ": " : "", factor->meaning ? factor->meaning : "");
    }
    if (finding->has_counters && !finding->factors.count && !finding->was_suspended)
        table_finding(table, "  None of the recorded counters explains it.");
}

static void tell_finding(const struct finding *finding, struct table *table)
{
    char *sentence = variance_sentence(finding);
    table_finding(table, "%s", sentence);
    free(sentence);
    for (size_t i = 0; i < min_size(finding->edges.count, TOLD_EDGES) && finding->edges.items[i].lost; i++)
        table_finding(table, "  %s of it in %s", text_duration((double)finding->edges.items[i].lost).text,
                      finding->edges.items[i].edge->name);
    tell_diagnosis(finding, table);
}

static bool is_low(int64_t covered, int64_t time)
{
    return (double)covered < LOW_COVERAGE * (double)time;
}

static void tell_coverage(const struct variance_result *result, int64_t covered, int64_t time,
                          struct table *table)
{
    double of_run = 100 * (double)covered / (double)result->thread_time;
    if (is_low(covered, time))
        table_caution(table,
                      "coverage is low: only %.0f%% of the time examined repeats steadily enough to be "
                      "compared (%.0f%% of the run)",
                      100 * (double)covered / (double)time, of_run);
    else
        table_finding(table, "The repeats that were compared cover %.0f%% of the run.", of_run);
}

void variance_describe(const struct evt_trace *trace, const struct variance_result *result,
                       struct table *table)
{
    int64_t covered = 0;
    int64_t time = 0;
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++) {
        covered += result->kinds[kind].covered;
        time += result->kinds[kind].time;
    }
    if (trace->flags & EVT_PROFILE)
        table_remark(table, "this is a profile, and variance shows only in a timeline: record a trace");
    else if (!result->edges.count)
        table_remark(table, "the trace has no MPI or I/O calls to cut it into fragments of this kind; "
                            "--grain leaf compares its innermost calls instead");
    else if (!covered)
        table_remark(table,
                     "nothing repeats 5 times with a steady workload of 5 us or more, so there is nothing "
                     "to compare");
    if (!covered)
        return;

    if (!result->findings.count && is_low(covered, time))
        table_finding(table,
                      "No rank was slow in the work that repeats, but too little repeats to rule one out.");
    else if (!result->findings.count)
        table_finding(table, "No rank ran its repeated work slower than usual for long.");
    for (size_t i = 0; i < min_size(result->findings.count, TOLD_FINDINGS); i++)
        tell_finding(&result->findings.items[i], table);
    tell_coverage(result, covered, time, table);
    const struct kind_result *computation = &result->kinds[FRAGMENT_COMPUTATION];
    if (result->findings.count && result->findings.items[0].kind == FRAGMENT_COMPUTATION &&
        !result->findings.items[0].is_imbalance && computation->counted < computation->covered / 2)
        table_finding(table,
                      "No instruction counter was used: slow means slower than its repeats, which more "
                      "work would also be.");
    if (trace->flags & EVT_UNALIGNED)
        table_remark(table, "the ranks have no common clock, so each period is on the clock of its own rank");
}
