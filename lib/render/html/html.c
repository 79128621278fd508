#include "render/html/html.h"

#include "base/text/text.h"

/* One blank between two words needs no mark. */
static bool goes_unseen(const char *text, const char *blanks, size_t count)
{
    return count > 1 || *blanks != ' ' || blanks == text || !blanks[count];
}

void html_text(struct output *output, const char *text, size_t characters)
{
    static const char white_space[] = " \t\n\r";
    char *shown = text_shortened(text, characters);
    for (char *part = shown; *part;) {
        size_t blanks = strspn(part, white_space);
        bool is_marked = blanks && characters < HTML_SENTENCE && goes_unseen(shown, part, blanks);
        char *end = part + (blanks ? blanks : strcspn(part, white_space)), after = *end;
        *end = '\0';
        output_text(output, is_marked ? "<u>" : "");
        text_write(output, part, TEXT_MARKUP);
        output_text(output, is_marked ? "</u>" : "");
        *end = after;
        part = end;
    }
    free(shown);
}

void html_command(struct output *output, const struct command *command, const char *stream)
{
    char *line = command_line(command, stream);
    output_text(output, "<code class=\"command\">");
    text_write(output, line, TEXT_MARKUP);
    output_text(output, "</code>\n");
    free(line);
}

static void write_paragraph(struct output *output, const char *style, const char *text)
{
    output_printf(output, "<p class=\"%s\">", style);
    html_text(output, text, HTML_SENTENCE);
    output_text(output, "</p>\n");
}

static void write_once(struct output *output, const char *style, const char *text, struct interner *said)
{
    size_t known = said->keys.count;
    if (interner_add(said, text, strlen(text)) == known)
        write_paragraph(output, style, text);
}

/* A caution is stored twice: as a remark, and as a finding that ends with that remark and a full stop. */
static bool is_caution(const struct table *table, const char *finding)
{
    for (size_t i = 0; i < table->remarks.count; i++)
        if (strstr(finding, table->remarks.items[i]))
            return true;
    return false;
}

void html_words(struct output *output, const struct table *table, struct interner *said)
{
    for (size_t i = 0; i < table->findings.count; i++)
        if (!is_caution(table, table->findings.items[i]))
            write_once(output, "words", table->findings.items[i], said);
    for (size_t i = 0; i < table->remarks.count; i++)
        write_once(output, "remark", table->remarks.items[i], said);
}

void html_number(struct output *output, uint64_t number)
{
    for (; number >= 32; number /= 32)
        output_char(output, (char)('?' + number % 32));
    output_char(output, (char)('_' + number));
}

void html_canvas(struct output *output, const char *hint, const struct html_button *buttons)
{
    output_printf(output, "<div class=\"tools\"><span>%s</span>\n", hint);
    for (; buttons->key; buttons++)
        output_printf(output, "<button data-key=\"%s\" title=\"%s\" aria-label=\"%s\">%s</button>\n",
                      buttons->key, buttons->meaning, buttons->meaning, buttons->face);
    output_printf(output,
                  "</div>\n<noscript>This picture needs JavaScript.</noscript>"
                  "<canvas tabindex=\"0\" role=\"application\" aria-label=\"%s\"></canvas>\n"
                  "<div class=\"selection\"></div><div class=\"tip\" role=\"status\" hidden></div>"
                  "<p class=\"status\"></p>\n",
                  hint);
}
