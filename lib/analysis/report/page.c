/* Puts the page together. */
#include "analysis/report/page.h"

#include "analysis/report/findings.h"
#include "analysis/report/sections.h"
#include "base/text/text.h"
#include "render/html/assets.h"

/* The page stays under 5 MB: all else that it holds is far smaller than the rest of that. */
enum { SECTION_BYTES = 4700 * 1000 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"evt-report " EVT_VERSION "\">\n<link rel=\"icon\" href=\"data:,\">\n";

struct page {
    struct results *results;
    const char *title, *stream;
    bool is_named;
    struct output links, sections;
};

static void append(struct output *output, const struct output *part)
{
    output_write(output, part->buffer.items, part->buffer.count);
}

static void add_section(struct page *page, const struct section *section, const struct output *body)
{
    output_printf(&page->links, "<a href=\"#%s\">%s</a>", section->id, section->title);
    output_printf(&page->sections, "<section id=\"%s\">\n<header><h2>%s</h2>", section->id, section->title);
    html_command(&page->sections, &section->command, page->stream);
    output_text(&page->sections, "</header>\n");
    if (output_size(&page->sections) + output_size(body) <= SECTION_BYTES)
        append(&page->sections, body);
    else
        output_text(&page->sections,
                    "<p class=\"remark\">This is too large for the page; the command shows it.</p>\n");
    output_text(&page->sections, "</section>\n");
}

static void add_sections(struct page *page)
{
    for (const struct section *section = page_sections; section->id; section++) {
        struct output body;
        output_to_memory(&body);
        section->write(page->results, &body);
        if (output_size(&body))
            add_section(page, section, &body);
        output_discard(&body);
    }
}

static void write_count(struct output *output, uint64_t count, const char *noun)
{
    if (count)
        output_printf(output, "<li><b>%s</b> %s%s</li>", text_count((int64_t)count).text, noun,
                      count == 1 ? "" : "s");
}

static void write_facts(const struct results *results, struct output *output)
{
    const struct evt_trace *trace = results->trace;
    output_text(output, "<ul class=\"facts\">");
    if (trace->flags & EVT_PROFILE)
        output_text(output, "<li><b>Profile</b> without a timeline</li>");
    else
        output_printf(output, "<li><b>%s</b> long</li>",
                      text_duration((double)(trace->span.end - trace->span.start)).text);
    write_count(output, results->ranks, "rank");
    write_count(output, results->threads > results->ranks ? results->threads : 0, "thread");
    write_count(output, results->gpu_streams, "GPU stream");
    write_count(output, results->flat.rows.count, "region");
    write_count(output, results->records, "record");
    output_text(output, "</ul>\n");
}

static void write_warnings(const struct evt_trace *trace, struct output *output)
{
    if (trace->flags & EVT_PARTIAL)
        output_text(
            output,
            "<p class=\"warning\">This trace is partial: it was salvaged from damaged input, and every "
            "figure covers only what could be read.</p>\n");
    if (trace->flags & EVT_UNALIGNED)
        output_text(output,
                    "<p class=\"warning\">The ranks have no common clock: times cannot be compared between "
                    "them, and waiting is not measured.</p>\n");
}

static void write_page(const struct page *page, struct output *output)
{
    output_printf(output, "%s<title>", head);
    html_text(output, page->title, HTML_CELL);
    output_printf(output, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header><h1>", page_style);
    html_text(output, page->title, HTML_CELL);
    output_text(output, "</h1>\n");
    write_facts(page->results, output);
    output_text(output, "</header>\n<nav><a href=\"#findings\">Findings</a>");
    append(output, &page->links);
    output_text(output, "</nav>\n<main>\n");
    write_warnings(page->results->trace, output);
    output_text(output, "<section id=\"findings\">\n<header><h2>Findings</h2></header>\n");
    findings_write(page->results, page->stream, output);
    if (!page->is_named)
        output_text(output, "<p class=\"remark\">In the commands, " UNNAMED_STREAM " stands for this stream; "
                            "<code>trace2evt TRACE -o " UNNAMED_STREAM "</code> stores it.</p>\n");
    output_text(output, "</section>\n");
    append(output, &page->sections);
    output_printf(output, "</main>\n<script>\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
                  tables_script, timeline_script);
}

bool page_write(struct feed *feed, const struct page_options *options, struct output *output,
                struct fault *fault)
{
    struct results results = {0};
    bool done = results_gather(feed, &results, fault);
    if (done) {
        bool is_named = options->stream && html_can_quote(options->stream);
        struct page page = {&results, options->title, is_named ? options->stream : UNNAMED_STREAM, is_named};
        output_to_memory(&page.links);
        output_to_memory(&page.sections);
        add_sections(&page);
        write_page(&page, output);
        output_discard(&page.links);
        output_discard(&page.sections);
    }
    results_free(&results);
    return done;
}
