#include "batch/index.h"

#include <sys/stat.h>

#include "base/text/text.h"
#include "batch/steps.h"

enum { TRACE, FOLDER, FORMAT, MODIFIED, RANKS, DURATION, STEPS_DONE, ERROR, REGRESSION };

static const char query[] =
    "SELECT trace, folder, format, modified, ranks, duration_ns, steps_done, error, regression"
    " FROM runs WHERE is_latest ORDER BY modified DESC, trace";

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><title>Traces</title>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>body{font:15px system-ui,sans-serif;margin:2em;color:#222}table{border-collapse:collapse}"
    "th,td{text-align:left;vertical-align:top;padding:.35em .8em;border-bottom:1px solid #ddd}"
    ".number{text-align:right;white-space:nowrap}.bad{color:#b00020;white-space:pre-wrap}</style>\n"
    "<h1>Traces</h1>\n<table><tr><th>trace<th>format<th>written (UTC)<th class=number>ranks"
    "<th class=number>duration<th>outputs<th>state\n";

static void write_cell(struct output *page, const char *style, const char *text)
{
    output_printf(page, "<td class=\"%s\">", style);
    text_write(page, text, TEXT_MARKUP);
}

static void write_links(struct output *page, sqlite3_stmt *row)
{
    output_text(page, "<td>");
    for (enum batch_step step = STEP_STREAM; step < BATCH_STEP_COUNT; step++) {
        if (!batch_steps[step].output || !(sqlite3_column_int(row, STEPS_DONE) & 1 << step))
            continue;
        output_text(page, "<a href=\"./");
        text_write(page, history_text(row, FOLDER), TEXT_MARKUP);
        output_printf(page, "/%s\">%s</a> ", batch_steps[step].output, batch_steps[step].name);
    }
}

static void write_row(struct output *page, sqlite3_stmt *row)
{
    bool has_duration = sqlite3_column_type(row, DURATION) != SQLITE_NULL;
    const char *trouble =
        history_text(row, sqlite3_column_type(row, ERROR) != SQLITE_NULL ? ERROR : REGRESSION);
    output_text(page, "<tr>");
    write_cell(page, "", history_text(row, TRACE));
    write_cell(page, "", history_text(row, FORMAT));
    write_cell(page, "number", history_text(row, MODIFIED));
    write_cell(page, "number", history_text(row, RANKS));
    write_cell(page, "number", has_duration ? text_duration(sqlite3_column_double(row, DURATION)).text : "");
    write_links(page, row);
    write_cell(page, *trouble ? "bad" : "", *trouble ? trouble : "ok");
    output_char(page, '\n');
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
    sqlite3_stmt *rows = history_query(history, query, "");
    while (history_row(history, rows))
        write_row(&page, rows);
    output_text(&page, "</table></html>\n");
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
