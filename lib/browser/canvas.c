#include "browser/canvas.h"

#include <limits.h>

#include "base/number.h"
#include "base/text/text.h"

/* Each column of a character beyond ASCII becomes a question mark, and the ellipsis a tilde. */
static void write_ascii(struct output *output, const char *text)
{
    while (*text) {
        size_t size = 1;
        while ((text[size] & 0xc0) == 0x80)
            size++;
        char *character = memory_printf("%.*s", (int)size, text);
        for (size_t width = text_width(character); width; width--)
            output_text(output, size == 1 ? character : text_equals(character, "…") ? "~" : "?");
        free(character);
        text += size;
    }
}

/* Returns the text as it is safe for the terminal. The caller frees it. */
static char *escaped(const char *text, bool has_utf8)
{
    struct output safe, ascii;
    output_to_memory(&safe);
    text_write(&safe, text, TEXT_TERMINAL);
    if (has_utf8)
        return output_as_text(&safe);
    output_to_memory(&ascii);
    write_ascii(&ascii, output_as_text(&safe));
    output_discard(&safe);
    return output_as_text(&ascii);
}

size_t pen_write(struct pen *pen, const char *text)
{
    size_t size = text_fitting(text, pen_room(pen));
    if (!size)
        return 0;
    char *part = memory_checked(strndup(text, size)), *safe = escaped(part, pen->canvas->has_utf8);
    pen->canvas->put(pen->canvas->context, pen->line, pen->column, pen->style, safe);
    pen->column += (int)text_width(part);
    free(safe);
    free(part);
    return size;
}

void pen_printf(struct pen *pen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    pen_write(pen, text);
    free(text);
}

/* Returns where the parameters of a C++ function begin, or NULL. */
static const char *parameters_of(const char *name)
{
    if (!text_ends_with(name, ")"))
        return NULL;
    size_t depth = 0;
    for (const char *at = name + strlen(name); --at > name;) {
        depth += *at == ')';
        if (*at == '(' && !--depth)
            return at[-1] == ' ' ? NULL : at;
    }
    return NULL;
}

void pen_write_name(struct pen *pen, const char *name, size_t columns)
{
    columns = max_size(1, min_size(columns, pen_room(pen)));
    const char *parameters = name[text_fitting(name, columns)] ? parameters_of(name) : NULL;
    char *brief = parameters ? memory_printf("%.*s(…)", (int)(parameters - name), name) : NULL;
    char *shown = text_shortened(brief ? brief : name, columns);
    pen_write(pen, shown);
    free(shown);
    free(brief);
}

void pen_fill(struct pen *pen, const char *character, int end)
{
    while (pen->column < end && pen_write(pen, character))
        continue;
}

int pen_write_wrapped(struct pen pen, const char *text, int bottom, bool only_counts)
{
    int lines = 0;
    for (size_t size; pen.line + lines < bottom && (size = text_fitting(text, pen_room(&pen))); lines++) {
        const char *blank = text[size] ? memrchr(text, ' ', size + 1) : NULL;
        if (blank && blank > text)
            size = (size_t)(blank - text);
        struct pen line = pen;
        line.line += lines;
        if (!only_counts)
            pen_printf(&line, "%.*s", (int)size, text);
        text += size + strspn(text + size, " ");
    }
    return lines;
}

static void put_text(void *context, int line, int column, struct style style, const char *text)
{
    (void)style;
    struct text_canvas *page = context;
    for (; page->line < line; page->line++, page->column = 0)
        output_char(&page->text, '\n');
    output_printf(&page->text, "%*s%s", column - page->column, "", text);
    page->column = column + (int)text_width(text);
}

void text_canvas_open(struct text_canvas *page, int columns, bool has_utf8)
{
    *page = (struct text_canvas){{INT_MAX, columns, .has_utf8 = has_utf8, .put = put_text, .context = page}};
    output_to_memory(&page->text);
}
