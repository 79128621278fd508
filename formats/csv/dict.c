#include "formats/csv/dict.h"

static bool is_quote(char character)
{
    return character == '\'' || character == '"';
}

/* The closing quote, or the end of the text. */
static const char *string_end(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote; at++)
        at += *at == '\\' && at[1];
    return at;
}

/* Takes a key or a value, and returns the position of what follows it. */
static const char *take_item(const char *at, struct cell *item, bool *is_string)
{
    const char *start = at += strspn(at, " ");
    for (size_t depth = 0; *at && (depth || !strchr(":,}", *at)); at += *at != '\0') {
        if (is_quote(*at))
            at = string_end(at);
        else if (strchr("([{<", *at))
            depth++;
        else if (depth && strchr(")]}>", *at))
            depth--;
    }
    size_t size = (size_t)(at - start);
    while (size && start[size - 1] == ' ')
        size--;
    *is_string = size >= 2 && is_quote(*start) && start[size - 1] == *start;
    *item = *is_string ? (struct cell){start + 1, size - 2} : (struct cell){start, size};
    return at;
}

enum step dict_next(const char **at, struct dict_entry *entry)
{
    if (**at != '{' && **at != ',')
        return **at == '}' ? STEP_END : STEP_FAILED;
    const char *colon = take_item(*at + 1, &entry->key, &entry->is_string);
    if (*colon != ':')
        return *colon == '}' && entry->key.size == 0 ? STEP_END : STEP_FAILED;
    *at = take_item(colon + 1, &entry->value, &entry->is_string);
    return STEP_ITEM;
}
