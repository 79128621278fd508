/* Writes the findings for the HTML page. */
#include "analysis/report/findings.h"
#include "base/text/text.h"
#include "render/html/html.h"

/* The region stands out where the text begins with it. */
static void write_sentences(const struct run_finding *finding, struct output *output)
{
    const char *rest = finding->text;
    if (finding->standing == STANDING_CONTEXT && finding->region && text_starts_with(rest, finding->region)) {
        output_text(output, "<b>");
        html_text(output, finding->region, HTML_NAME);
        output_text(output, "</b>");
        rest += strlen(finding->region);
    }
    html_text(output, rest, HTML_SENTENCE);
}

static void write_finding(const struct run_finding *finding, int64_t runtime, const char *stream,
                          struct output *output)
{
    if (finding->standing == STANDING_LOSS)
        output_printf(output, "<li><span class=\"gain\" style=\"--bar:%.0f%%\">%s</span>",
                      100 * (double)min_i64(finding->gain, runtime) / (double)max_i64(runtime, 1),
                      text_duration((double)finding->gain).text);
    else
        output_printf(output, "<li%s><span class=\"gain\"></span>",
                      finding->standing < STANDING_CONTEXT ? "" : " class=\"aside\"");
    output_printf(output, "<span class=\"kind\">%s</span><p>", finding->kind);
    write_sentences(finding, output);
    output_text(output, "</p>");
    html_command(output, &finding->command, stream);
    output_text(output, "</li>\n");
}

void findings_write_html(const struct findings *findings, const char *stream, struct output *output)
{
    output_printf(output, "<p class=\"remark\">%s</p>\n<ol class=\"findings\">\n",
                  findings_verdict(findings));
    for (size_t i = 0; i < findings->list.count; i++)
        write_finding(&findings->list.items[i], findings->runtime, stream, output);
    output_text(output, "</ol>\n");
}
