#include "base/text/text.h"

#include <locale.h>
#include <pthread.h>
#include <unistd.h>
#include <wchar.h>

#include "base/files/file.h"

enum { NOT_UTF8 = -1 };

static const char replacement[] = "\xef\xbf\xbd";

/* Decodes one character and says how many bytes it took; a bad byte is taken alone. */
static int32_t next_character(const char *text, size_t *size)
{
    static const int32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *size = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return NOT_UTF8;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int32_t character = bytes[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < lowest[length] || character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
        return NOT_UTF8;
    *size = length;
    return character;
}

/* The control characters do, and so do those that reverse the direction of the text around them. */
static bool disturbs_terminal(int32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

static bool escape_for_terminal(struct output *output, int32_t character, const char *bytes, size_t size)
{
    if (!disturbs_terminal(character))
        return false;
    for (size_t i = 0; i < size; i++)
        output_printf(output, "\\x%02x", (uint8_t)bytes[i]);
    return true;
}

static bool escape_for_json(struct output *output, int32_t character)
{
    if (character == '"' || character == '\\')
        output_printf(output, "\\%c", (char)character);
    else if (character < 0x20 || character == '<' || character == 0x2028 || character == 0x2029 ||
             (character >= 0x7f && character < 0xa0))
        output_printf(output, "\\u%04x", (unsigned)character);
    else
        return false;
    return true;
}

static bool escape_for_markup(struct output *output, int32_t character)
{
    if (character < 0x80 && strchr("&<>\"'\t\n\r", character))
        output_printf(output, "&#%d;", (int)character);
    else if (character < 0x20 || character == 0xfffe || character == 0xffff)
        output_text(output, replacement);
    else
        return false;
    return true;
}

static bool is_plain(char byte)
{
    return byte > '>'
               ? byte != '\\' && byte < 0x7f
               : byte >= ' ' && byte != '"' && byte != '&' && byte != '\'' && byte != '<' && byte != '>';
}

void text_write(struct output *output, const char *text, enum text_dialect dialect)
{
    for (size_t size = 0; *text; text += size) {
        for (size = 0; is_plain(text[size]);)
            size++;
        int32_t character = size ? 'a' : next_character(text, &size);
        if (dialect == TEXT_TERMINAL && escape_for_terminal(output, character, text, size))
            continue;
        if (character == NOT_UTF8)
            output_text(output, replacement);
        else if (!(dialect == TEXT_JSON && escape_for_json(output, character)) &&
                 !(dialect == TEXT_MARKUP && escape_for_markup(output, character)))
            output_write(output, text, size);
    }
}

void text_write_replacing(struct output *output, const char *text, enum text_dialect dialect,
                          const char *special, const char *const *escapes)
{
    for (const char *found; (found = strpbrk(text, special)); text = found + 1) {
        char *before = memory_checked(strndup(text, (size_t)(found - text)));
        text_write(output, before, dialect);
        free(before);
        output_text(output, escapes[strchr(special, *found) - special]);
    }
    text_write(output, text, dialect);
}

void text_write_json(struct output *output, const char *text)
{
    output_char(output, '"');
    text_write(output, text, TEXT_JSON);
    output_char(output, '"');
}

void text_say(const char *program, const char *text)
{
    struct output line;
    output_to_memory(&line);
    output_printf(&line, "%s: ", program);
    text_write(&line, text, TEXT_TERMINAL);
    output_char(&line, '\n');
    file_write(STDERR_FILENO, line.buffer.items, line.buffer.count);
    output_discard(&line);
}

/* Our text is UTF-8 whatever the user's locale, so widths are looked up in a locale of their own. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Returns the width of the text's first character in columns. `size` gets its length in bytes. */
static size_t next_width(const char *text, size_t *size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int32_t character = next_character(text, size);
    if (disturbs_terminal(character))
        return *size * strlen("\\xNN");
    if (*size == 1)
        return 1;
    pthread_once(&once, load_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    int width = wcwidth(character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (size_t size; *text; text += size)
        width += next_width(text, &size);
    return width;
}

size_t text_fitting(const char *text, size_t columns)
{
    const char *end = text;
    for (size_t width, size; *end && (width = next_width(end, &size)) <= columns; end += size)
        columns -= width;
    return (size_t)(end - text);
}

char *text_shortened(const char *text, size_t columns)
{
    size_t rest = text_width(text), size;
    if (rest <= columns)
        return memory_printf("%s", text);
    size_t tail_room = columns / 3, head_room = columns - tail_room - 1;
    const char *head_end = text;
    for (size_t width; (width = next_width(head_end, &size)) <= head_room; head_end += size) {
        head_room -= width;
        rest -= width;
    }
    const char *tail = head_end;
    for (; rest > tail_room; tail += size)
        rest -= next_width(tail, &size);
    return memory_printf("%.*s…%s", (int)(head_end - text), text, tail);
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}
