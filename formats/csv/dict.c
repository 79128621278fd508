#include "formats/csv/dict.h"

enum { QUOTE = 1, OPENS = 2, CLOSES = 4, ENDS_ITEM = 8 };

static unsigned roles_of(char character)
{
    static const uint8_t roles[UINT8_MAX + 1] = {
        ['\''] = QUOTE,    ['"'] = QUOTE,    ['('] = OPENS,  ['['] = OPENS,  ['{'] = OPENS,
        ['<'] = OPENS,     [')'] = CLOSES,   [']'] = CLOSES, ['>'] = CLOSES, ['}'] = CLOSES | ENDS_ITEM,
        [':'] = ENDS_ITEM, [','] = ENDS_ITEM};
    return roles[(uint8_t)character];
}

/* Returns the closing quote, or the end of the text. */
static const char *string_end(const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote; at++)
        if (UNLIKELY(*at == '\\') && at[1])
            at++;
    return at;
}

/* Takes a key or a value, and returns the position of what follows it. */
static const char *take_item(const char *at, struct cell *item, bool *is_string)
{
    while (*at == ' ')
        at++;
    const char *start = at;
    for (size_t depth = 0; *at && (depth || !(roles_of(*at) & ENDS_ITEM)); at += *at != '\0') {
        if (roles_of(*at) & QUOTE)
            at = string_end(at);
        else if (roles_of(*at) & OPENS)
            depth++;
        else if (depth && roles_of(*at) & CLOSES)
            depth--;
    }
    size_t size = (size_t)(at - start);
    while (size && start[size - 1] == ' ')
        size--;
    *is_string = size >= 2 && roles_of(*start) & QUOTE && start[size - 1] == *start;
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
