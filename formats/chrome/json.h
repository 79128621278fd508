/* Reads JSON values in place, from a text that ends in JSON_PADDING zero bytes.
 *
 * Besides strict JSON it takes what producers of traces are known to write: raw control characters and stray
 * backslashes in strings, and NaN and the infinities as bare words. */
#ifndef EVT_FORMATS_CHROME_JSON_H
#define EVT_FORMATS_CHROME_JSON_H

#include "base/bytes.h"
#include "evt/record.h"

enum { JSON_PADDING = 64 };

enum json_kind {
    JSON_ABSENT,
    JSON_STRING,   /* decoded, without its quotes, and followed by a NUL */
    JSON_NUMBER,   /* this kind and the next two keep their text as it was written */
    JSON_VERBATIM, /* an array, an object, true, false or null */
    JSON_LOOSE,    /* an array or object that is not strict JSON */
};

struct json_value {
    const char *text;
    uint32_t size;
    enum json_kind kind;
};

/* It is ready when zeroed. */
struct json_lexer {
    const char *stop;     /* where a failure was found */
    const char *expected; /* what should have stood there */
    bool is_loose, has_stray_backslash;
    struct bytes closers; /* of the open arrays and objects */
};

static inline bool json_is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline char *json_skip_blanks(char *at)
{
    while (json_is_blank(*at))
        at++;
    return at;
}

/* Notes a failure. Always returns NULL. */
char *json_expected(struct json_lexer *lexer, const char *at, const char *what);

/* Reads the value that starts at `at`, decoding a string in place. Returns the position after it, or NULL. */
char *json_read(struct json_lexer *lexer, char *at, struct json_value *value);

/* Reads a member's name and its colon, and returns the position of its value, or NULL. */
char *json_read_key(struct json_lexer *lexer, char *at, struct json_value *key);

/* Gives the value of a number, or of a string that holds one: an integer if it is written as one and fits. */
bool json_number(struct json_value value, struct evt_value *number);

static inline bool json_is(struct json_value value, const char *text)
{
    return value.kind != JSON_ABSENT && value.size == strlen(text) &&
           memcmp(value.text, text, strlen(text)) == 0;
}

/* Returns the text of a string, and the empty text for any other value. */
static inline const char *json_text(struct json_value value)
{
    return value.kind == JSON_STRING ? value.text : "";
}

void json_lexer_free(struct json_lexer *lexer);

#endif
