#include "render/command.h"

#include "base/text/text.h"

enum { LONGEST_ARGUMENT = 1024 };

bool command_can_quote(const char *text)
{
    struct output shown;
    output_to_memory(&shown);
    text_write(&shown, text, TEXT_TERMINAL);
    bool is_plain = shown.buffer.count == strlen(text);
    output_discard(&shown);
    return is_plain && strlen(text) <= LONGEST_ARGUMENT;
}

/* Writes the text so that any shell reads it as one word. */
static void write_argument(struct output *line, const char *prefix, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
    if (!*prefix && *text && !text[strspn(text, plain)]) {
        output_printf(line, " %s", text);
        return;
    }
    output_printf(line, " '%s", prefix);
    for (; *text; text++) {
        if (*text == '\'')
            output_text(line, "'\\'");
        output_char(line, *text);
    }
    output_char(line, '\'');
}

char *command_line(const struct command *command, const char *stream)
{
    struct output line;
    output_to_memory(&line);
    output_text(&line, command->before);
    if (command->region)
        write_argument(&line, "=", command->region);
    write_argument(&line, *stream == '-' ? "./" : "", stream);
    if (command->after)
        output_printf(&line, " | %s", command->after);
    output_char(&line, '\0');
    return (char *)line.buffer.items;
}
