#include "batch/index.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text/text.h"
#include "batch/judge.h"

/* Every version of the page begins with this, which tells it from someone else's page. */
#define PAGE_START "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><title>Traces</title>\n"

static const char head[] = PAGE_START
    "<meta name=viewport content=\"width=device-width\">\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>:root{color-scheme:light dark;--bad:#b00020;--quiet:#666;--line:#ddd}"
    "@media(prefers-color-scheme:dark){:root{--bad:#ff8a80;--quiet:#aaa;--line:#444}}"
    "body{font:15px system-ui,sans-serif;margin:1.5em}table{border-collapse:collapse}"
    "th,td{text-align:left;vertical-align:top;padding:.35em .7em;border-bottom:1px solid var(--line)}"
    ".number{text-align:right;white-space:nowrap}.name,small{overflow-wrap:anywhere}.name{min-width:12em}"
    ".failed,.regressed{color:var(--bad);font-weight:600}"
    "small{display:block;white-space:pre-wrap;color:var(--quiet)}"
    "svg{display:block}polyline{fill:none;stroke:var(--quiet)}"
    "circle{fill:var(--quiet)}circle.regressed{fill:var(--bad)}"
    "</style>\n<h1>Traces</h1>\n";

/* This SQL gives the state of a run as one word. */
#define STATE                                                                                                \
    "CASE WHEN error IS NOT NULL THEN 'failed' WHEN regression IS NOT NULL THEN 'regressed'"                 \
    " WHEN is_partial THEN 'partial' WHEN judged_against IS NOT NULL THEN 'passed' ELSE 'unjudged' END"

enum { TREND_RUNS = 30, TREND_STEP = 8, TREND_HEIGHT = 32, TREND_MARGIN = 4 };

static void write_cell(struct output *page, const char *style, const char *text)
{
    output_printf(page, "<td class=\"%s\">", style);
    text_write(page, text, TEXT_MARKUP);
}

static void write_detail(struct output *page, const char *prefix, const char *text)
{
    if (!*text)
        return;
    output_printf(page, "<small>%s", prefix);
    text_write(page, text, TEXT_MARKUP);
    output_text(page, "</small>");
}

static bool is_null(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

static void write_duration(struct output *page, sqlite3_stmt *row, int column)
{
    write_cell(page, "number",
               is_null(row, column) ? "" : text_duration(sqlite3_column_double(row, column)).text);
}

static void write_summary(struct history *history, struct output *page)
{
    sqlite3_stmt *row =
        history_query(history,
                      "SELECT " STATE " AS state, count(*) FROM runs WHERE is_latest GROUP BY 1"
                      " ORDER BY state <> 'regressed', state <> 'failed', state",
                      "");
    output_text(page, "<p>");
    for (const char *comma = ""; history_row(history, row); comma = ", ")
        output_printf(page, "%s<span class=%s>%s %s</span>", comma, history_text(row, 0),
                      history_text(row, 1), history_text(row, 0));
    output_text(page, "</p>\n");
}

/* Draws the run times of the latest runs of one kind, on an axis that starts at zero. */
static void write_trend(struct history *history, struct output *page, int64_t latest_run)
{
    enum { RUN_TIME, SHARE, STATE_WORD, TRACE };
    sqlite3_stmt *row =
        history_query(history,
                      "SELECT run_time_ns, 1.0 * run_time_ns / max(run_time_ns) OVER (), state, trace"
                      " FROM (SELECT *, " STATE
                      " AS state FROM runs WHERE run_time_ns > 0 AND NOT is_partial AND " SAME_KIND
                      " ORDER BY id DESC LIMIT ?2) ORDER BY id",
                      "ii", latest_run, (int64_t)TREND_RUNS);
    struct output dots;
    output_to_memory(&dots);
    output_printf(page,
                  "<td><svg role=img aria-label=\"Run times of the latest runs\" width=%d "
                  "height=%d><polyline points=\"",
                  TREND_RUNS * TREND_STEP, TREND_HEIGHT + 2 * TREND_MARGIN);
    for (int x = TREND_MARGIN; history_row(history, row); x += TREND_STEP) {
        double y = TREND_MARGIN + TREND_HEIGHT * (1 - sqlite3_column_double(row, SHARE));
        output_printf(page, "%d,%.1f ", x, y);
        output_printf(&dots, "<circle class=\"%s\" cx=\"%d\" cy=\"%.1f\" r=\"3\"><title>%s, %s: ",
                      history_text(row, STATE_WORD), x, y,
                      text_duration(sqlite3_column_double(row, RUN_TIME)).text,
                      history_text(row, STATE_WORD));
        text_write(&dots, history_text(row, TRACE), TEXT_MARKUP);
        output_text(&dots, "</title></circle>");
    }
    output_text(page, "\"/>");
    output_write(page, dots.buffer.items, dots.buffer.count);
    output_text(page, "</svg>\n");
    output_discard(&dots);
}

/* SQLite takes the other columns from the row that has the maximum. */
static void write_programs(struct history *history, struct output *page)
{
    enum { LATEST, PROGRAM, RANKS, RUNS, RUN_TIME, STATE_WORD };
    sqlite3_stmt *row = history_query(history,
                                      "SELECT max(id), program, ranks, count(*), run_time_ns, " STATE
                                      " FROM runs WHERE program IS NOT NULL GROUP BY program, ranks, format"
                                      " HAVING count(*) > 1 ORDER BY program, ranks",
                                      "");
    bool has_rows = false;
    for (; history_row(history, row); has_rows = true) {
        if (!has_rows)
            output_text(page,
                        "<h2>Programs</h2>\n<table><tr><th>program<th class=number>ranks<th class=number>runs"
                        "<th>latest run<th class=number>run time<th>trend\n");
        output_text(page, "<tr>");
        write_cell(page, "name", history_text(row, PROGRAM));
        write_cell(page, "number", history_text(row, RANKS));
        write_cell(page, "number", history_text(row, RUNS));
        write_cell(page, history_text(row, STATE_WORD), history_text(row, STATE_WORD));
        write_duration(page, row, RUN_TIME);
        write_trend(history, page, sqlite3_column_int64(row, LATEST));
    }
    output_text(page, has_rows ? "</table>\n" : "");
}

static void write_link(struct output *page, const char *folder, const char *file, const char *label)
{
    output_text(page, "<a href=\"./");
    text_write(page, folder, TEXT_MARKUP);
    output_printf(page, "/%s\">%s</a> ", file, label);
}

static void write_links(struct output *page, const char *folder, unsigned steps_done, bool is_judged)
{
    output_text(page, "<td class=name>");
    for (enum batch_step step = STEP_STREAM; step < BATCH_STEP_COUNT; step++)
        if (batch_steps[step].output && steps_done & 1U << step)
            write_link(page, folder, batch_steps[step].output, batch_steps[step].name);
    if (is_judged)
        write_link(page, folder, COMPARISON_TEXT, "comparison");
    output_char(page, '\n');
}

static void write_runs(struct history *history, struct output *page)
{
    enum {
        CHANGE,
        STATE_WORD,
        AGAINST,
        TRACE,
        TROUBLE,
        PROGRAM,
        FORMAT,
        RANKS,
        RUN_TIME,
        MODIFIED,
        FOLDER,
        STEPS_DONE
    };
    sqlite3_stmt *row = history_query(
        history,
        "SELECT iif(run_time_change IS NULL, '', printf('%+.1f%%', 100 * run_time_change)), " STATE
        ", judged_against, trace, coalesce(error, regression), nullif(program, 'like ' || trace),"
        " format, ranks, nullif(run_time_ns, 0), substr(modified, 1, 16), folder, steps_done"
        " FROM runs WHERE is_latest ORDER BY modified DESC, id DESC",
        "");
    output_text(page,
                "<h2>Runs</h2>\n<table><tr><th class=number>change<th>state<th>trace<th>program and format"
                "<th class=number>ranks<th class=number>run time<th class=number>written (UTC)<th>outputs\n");
    while (history_row(history, row)) {
        output_text(page, "<tr>");
        write_cell(page, "number", history_text(row, CHANGE));
        write_detail(page, "against ", history_text(row, AGAINST));
        write_cell(page, history_text(row, STATE_WORD), history_text(row, STATE_WORD));
        write_cell(page, "name", history_text(row, TRACE));
        write_detail(page, "", history_text(row, TROUBLE));
        write_cell(page, "name", history_text(row, PROGRAM));
        write_detail(page, "", history_text(row, FORMAT));
        write_cell(page, "number", history_text(row, RANKS));
        write_duration(page, row, RUN_TIME);
        write_cell(page, "number", history_text(row, MODIFIED));
        write_links(page, history_text(row, FOLDER), (unsigned)sqlite3_column_int(row, STEPS_DONE),
                    !is_null(row, AGAINST));
    }
    output_text(page, "</table>\n<p>A run is unjudged until its program has a baseline, or three good runs "
                      "on as many ranks.</p>\n");
}

bool index_check_is_ours(const char *folder, struct fault *fault)
{
    char *path = memory_printf("%s/index.html", folder);
    char start[sizeof PAGE_START];
    file_read_start(path, start, sizeof start);
    bool is_ours =
        access(path, F_OK) != 0 || text_equals(start, PAGE_START) ||
        fail_usage(fault, "%s was not made by evt-batch, and is left alone; give -o another folder", path);
    free(path);
    return is_ours;
}

static bool is_newer(const char *path, const char *than)
{
    struct stat a;
    struct stat b;
    if (stat(path, &a) != 0 || stat(than, &b) != 0)
        return false;
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec;
}

static bool write_index(struct history *history, const char *path, struct fault *fault)
{
    struct output page;
    if (!output_open(&page, path, fault))
        return false;
    output_text(&page, head);
    write_summary(history, &page);
    write_programs(history, &page);
    write_runs(history, &page);
    output_text(&page, "</html>\n");
    bool done = fault_forward(fault, &history->fault) && output_commit(&page, fault);
    output_discard(&page);
    return done;
}

bool index_update(struct history *history, const char *folder, struct fault *fault)
{
    char *path = memory_printf("%s/index.html", folder);
    bool done = is_newer(path, history->path) || write_index(history, path, fault);
    free(path);
    return done;
}
