/* Puts the page together. */
#include "analysis/report/page.h"

#include "analysis/advice.h"
#include "analysis/report/findings.h"
#include "analysis/report/sections.h"
#include "base/text/text.h"
#include "render/html/assets.h"

/* The page stays under 5 MB, since all that lies outside its sections is far smaller than the rest of that.
 */
enum { SECTION_BYTES = 4750 * 1000, SLACK_BYTES = 10 * 1000, LEAST_TIMELINE_BYTES = 1200 * 1000 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"evt-report " EVT_VERSION "\">\n<link rel=\"icon\" href=\"data:,\">\n";

struct report_page {
    struct results *results;
    const char *title, *stream;
    bool is_named;
    const char *index;
    ARRAY(struct section_body) bodies; /* one for each of page_sections */
};

/* The first section is made last, since it takes the room that is left. */
static void make_sections(struct report_page *page)
{
    struct interner said = {0};
    size_t count = 0, room = SECTION_BYTES;
    while (page_sections[count].id)
        count++;
    array_extend(&page->bodies, count);
    for (size_t i = 1; i <= count; i++) {
        const struct section *section = &page_sections[i % count];
        struct section_body *body = &page->bodies.items[i % count];
        *body = (struct section_body){page->results, (struct table *)((char *)page->results + section->table),
                                      &said, room};
        output_to_memory(&body->output);
        section->write(body);
        if (output_size(&body->output) + (i < count ? LEAST_TIMELINE_BYTES : 0) > room + SLACK_BYTES) {
            body->output.buffer.count = 0;
            output_text(&body->output,
                        "<p class=\"remark\">This is too large for the page; the command shows it.</p>\n");
        }
        room -= min_size(room, output_size(&body->output));
    }
    interner_free(&said);
}

static void write_section(const struct report_page *page, const struct section *section,
                          const struct output *body, struct output *output)
{
    const struct results *results = page->results;
    output_printf(output, "<section id=\"%s\">\n<header><h2>%s</h2>", section->id, section->title);
    html_command(output, &section->command, page->stream);
    output_text(output, "</header>\n");
    if (section->summed && max_size(results->ranks, results->threads + results->gpu_streams) > 1)
        output_printf(
            output,
            "<p class=\"remark\">%s are sums over all %s, and can exceed the length of the run.</p>\n",
            section->summed, results->ranks > 1 ? "ranks" : "threads");
    output_write(output, body->buffer.items, body->buffer.count);
    output_text(output, "</section>\n");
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
    write_count(output, table_row_count(&results->profile), "region");
    write_count(output, results->records, "record");
    output_text(output, "</ul>\n");
}

static void write_warnings(const struct evt_trace *trace, struct output *output)
{
    if (trace->flags & EVT_PARTIAL)
        output_printf(output,
                      "<p class=\"warning\">This trace is partial: %s. Every figure covers only what could "
                      "be read.</p>\n",
                      advice_why_partial(trace));
    if (trace->flags & EVT_UNALIGNED)
        output_text(output,
                    "<p class=\"warning\">The ranks have no common clock: times cannot be compared between "
                    "them, and waiting is not measured.</p>\n");
}

static void write_page(const struct report_page *page, struct output *output)
{
    output_printf(output, "%s<title>", head);
    text_write(output, page->title, TEXT_MARKUP);
    output_printf(output, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header><h1>", page_style);
    html_text(output, page->title, HTML_CELL);
    output_text(output, "</h1>\n");
    write_facts(page->results, output);
    output_text(output, "</header>\n<nav><a href=\"#findings\">Findings</a>");
    for (size_t i = 0; i < page->bodies.count; i++)
        if (output_size(&page->bodies.items[i].output))
            output_printf(output, "<a href=\"#%s\">%s</a>", page_sections[i].id, page_sections[i].title);
    if (page->index) {
        output_text(output, "<a class=\"index\" href=\"");
        text_write(output, page->index, TEXT_MARKUP);
        output_text(output, "\">All runs</a>");
    }
    output_text(output, "</nav>\n<main>\n");
    write_warnings(page->results->trace, output);
    output_text(output, "<section id=\"findings\">\n<header><h2>Findings</h2></header>\n");
    findings_write_html(&page->results->findings, page->stream, output);
    if (!page->is_named)
        output_text(output, "<p class=\"remark\">In the commands, " UNNAMED_STREAM " stands for this stream; "
                            "<code>trace2evt TRACE -o " UNNAMED_STREAM "</code> stores it.</p>\n");
    output_text(output, "</section>\n");
    for (size_t i = 0; i < page->bodies.count; i++)
        if (output_size(&page->bodies.items[i].output))
            write_section(page, &page_sections[i], &page->bodies.items[i].output, output);
    output_printf(output, "</main>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
}

bool page_write(struct feed *feed, const struct page_options *options, struct output *output,
                struct fault *fault)
{
    struct results results = {0};
    bool done = results_gather(feed, &results, fault);
    if (done) {
        bool is_named = options->stream && command_can_quote(options->stream);
        struct report_page page = {&results, options->title, is_named ? options->stream : UNNAMED_STREAM,
                                   is_named, options->index};
        make_sections(&page);
        write_page(&page, output);
        for (size_t i = 0; i < page.bodies.count; i++)
            output_discard(&page.bodies.items[i].output);
        array_free(&page.bodies);
    }
    results_free(&results);
    return done;
}
