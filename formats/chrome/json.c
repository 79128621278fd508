#include "formats/chrome/json.h"

#include <ctype.h>

#include "base/text/decimal.h"
#include "formats/common/input/chunk.h"

enum {
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    UNICODE_ESCAPE_SIZE = 6,
    SAFE_DIGITS = 18,  /* this many digits always fit in an int64_t */
    EXACT_DIGITS = 15, /* this many digits are exact in a double */
};

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

char *json_expected(struct json_lexer *lexer, const char *at, const char *what)
{
    lexer->stop = at;
    lexer->expected = what;
    return NULL;
}

static bool is_digit(char byte)
{
    return (unsigned)(byte - '0') < 10;
}

/* Returns the code unit of a \uXXXX, or -1 if none stands there. */
static int32_t code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
        if (!isxdigit((unsigned char)at[i]))
            return -1;
        unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : (at[i] | ' ') - 'a' + 10);
    }
    return unit;
}

static const char *escape_letter(char letter)
{
    return letter ? strchr(escape_letters, letter) : NULL;
}

static char *put_utf8(char *to, int32_t code)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(first_bits[more] | code >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

static bool is_surrogate(int32_t unit, int32_t half)
{
    return unit >= half && unit < half + (1 << SURROGATE_BITS);
}

/* Takes one \uXXXX or a surrogate pair. Half a pair is replaced, and so is NUL, which would end the text. */
static int32_t take_code_point(const char **at)
{
    int32_t unit = code_unit(*at);
    *at += UNICODE_ESCAPE_SIZE;
    int32_t next = code_unit(*at);
    if (is_surrogate(unit, HIGH_SURROGATE) && is_surrogate(next, LOW_SURROGATE)) {
        *at += UNICODE_ESCAPE_SIZE;
        return 0x10000 + ((unit - HIGH_SURROGATE) << SURROGATE_BITS) + next - LOW_SURROGATE;
    }
    return !unit || is_surrogate(unit, HIGH_SURROGATE) || is_surrogate(unit, LOW_SURROGATE) ? REPLACEMENT
                                                                                            : unit;
}

/* Returns the new end. */
static char *decode_escapes(char *text, const char *end)
{
    char *to = text;
    for (const char *at = text; at < end;) {
        const char *letter = *at == '\\' ? escape_letter(at[1]) : NULL;
        if (letter) {
            *to++ = escaped_bytes[letter - escape_letters];
            at += 2;
        } else if (code_unit(at) >= 0) {
            to = put_utf8(to, take_code_point(&at));
        } else {
            *to++ = *at++;
        }
    }
    return to;
}

/* Returns the next quote, backslash or control character. */
static inline char *skip_plain_text(char *at)
{
    for (unsigned plain = sizeof(text_chunk); plain == sizeof(text_chunk); at += plain) {
        text_chunk chunk = chunk_at(at);
        plain = chunk_first_set((text_chunk)((chunk == '"') | (chunk == '\\') | (chunk < ' ')));
    }
    return at;
}

/* Moves from inside a string to its closing quote. */
static char *find_quote(struct json_lexer *lexer, char *at)
{
    for (; *(at = skip_plain_text(at)) != '"'; at++) {
        if (!*at)
            return json_expected(lexer, at, "the quote that ends a string");
        if (*at == '\\' && escape_letter(at[1]))
            at++;
        else if (code_unit(at) < 0) {
            lexer->is_loose = true;
            lexer->has_stray_backslash |= *at == '\\';
        }
    }
    return at;
}

static inline char *read_string(struct json_lexer *lexer, char *text, struct json_value *value)
{
    char *end = skip_plain_text(text);
    char *quote = end;
    if (UNLIKELY(*quote != '"')) {
        lexer->has_stray_backslash = false;
        if (!(quote = find_quote(lexer, end)))
            return NULL;
        /* A producer that left one backslash unescaped has left them all so, as in C:\Users\tom. */
        end = lexer->has_stray_backslash ? quote : decode_escapes(end, quote);
    }
    *end = '\0';
    *value = (struct json_value){.text = text, .size = (uint32_t)(end - text), .kind = JSON_STRING};
    return quote + 1;
}

static inline char *skip_digits(struct json_lexer *lexer, char *at)
{
    if (UNLIKELY(!is_digit(*at)))
        return json_expected(lexer, at, "a digit");
    for (unsigned digits = sizeof(text_chunk); digits == sizeof(text_chunk); at += digits)
        digits = chunk_first_set((text_chunk)(chunk_at(at) - '0' > 9));
    return at;
}

static ALWAYS_INLINE char *skip_number(struct json_lexer *lexer, char *at)
{
    at = skip_digits(lexer, at + (*at == '-'));
    if (at && *at == '.')
        at = skip_digits(lexer, at + 1);
    if (at && UNLIKELY(*at == 'e' || *at == 'E'))
        at = skip_digits(lexer, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static char *skip_word(struct json_lexer *lexer, char *at, enum json_kind *kind)
{
    static const char *const words[] = {"true", "false", "null",     "NaN",       "nan",
                                        "-nan", "inf",   "Infinity", "-Infinity", "-inf"};
    enum { STRICT_WORDS = 3 };
    char *end = at + (*at == '-');
    while (isalpha((unsigned char)*end))
        end++;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == (size_t)(end - at) && memcmp(words[i], at, (size_t)(end - at)) == 0) {
            *kind = i < STRICT_WORDS ? JSON_VERBATIM : JSON_NUMBER;
            lexer->is_loose |= i >= STRICT_WORDS;
            return end;
        }
    return json_expected(lexer, *end ? at : end, "a value");
}

static bool starts_number(const char *at)
{
    return is_digit(at[*at == '-']);
}

static char *skip_scalar(struct json_lexer *lexer, char *at)
{
    if (*at == '"') {
        at = find_quote(lexer, at + 1);
        return at ? at + 1 : NULL;
    }
    enum json_kind kind;
    if (!starts_number(at))
        return skip_word(lexer, at, &kind);
    const char *digits = at + (*at == '-');
    lexer->is_loose |= digits[0] == '0' && is_digit(digits[1]);
    return skip_number(lexer, at);
}

static char *skip_colon(struct json_lexer *lexer, char *at)
{
    at = json_skip_blanks(at);
    return *at == ':' ? json_skip_blanks(at + 1) : json_expected(lexer, at, "a colon");
}

/* Moves to the next value of an array or object. */
static char *start_element(struct json_lexer *lexer, char *at, uint8_t closer)
{
    if (closer == ']')
        return at;
    if (*at != '"')
        return json_expected(lexer, at, "a name in quotes");
    at = skip_scalar(lexer, at);
    return at ? skip_colon(lexer, at) : NULL;
}

/* Starts after a value. It passes the brackets that close, and stops at the next value or after the last
 * bracket. */
static char *end_element(struct json_lexer *lexer, char *at)
{
    for (struct bytes *open = &lexer->closers; open->count; open->count--, at++) {
        uint8_t closer = open->items[open->count - 1];
        at = json_skip_blanks(at);
        if (*at == ',')
            return start_element(lexer, json_skip_blanks(at + 1), closer);
        if ((uint8_t)*at != closer)
            return json_expected(lexer, at, closer == ']' ? "a comma or ]" : "a comma or }");
    }
    return at;
}

/* This does not recurse, because the file decides how deep the nesting is. */
static char *skip_nested(struct json_lexer *lexer, char *at)
{
    lexer->closers.count = 0;
    do {
        if (*at == '[' || *at == '{') {
            uint8_t closer = *at == '[' ? ']' : '}';
            bytes_add(&lexer->closers, &closer, 1);
            at = json_skip_blanks(at + 1);
            at = (uint8_t)*at == closer ? end_element(lexer, at) : start_element(lexer, at, closer);
        } else if ((at = skip_scalar(lexer, at))) {
            at = end_element(lexer, at);
        }
    } while (at && lexer->closers.count);
    return at;
}

char *json_read(struct json_lexer *lexer, char *at, struct json_value *value)
{
    if (*at == '"')
        return read_string(lexer, at + 1, value);
    enum json_kind kind = JSON_NUMBER;
    char *end;
    if (LIKELY(starts_number(at))) {
        end = skip_number(lexer, at);
    } else if (*at == '[' || *at == '{') {
        lexer->is_loose = false;
        end = skip_nested(lexer, at);
        kind = lexer->is_loose ? JSON_LOOSE : JSON_VERBATIM;
    } else {
        end = skip_word(lexer, at, &kind);
    }
    if (end)
        *value = (struct json_value){.text = at, .size = (uint32_t)(end - at), .kind = kind};
    return end;
}

char *json_read_key(struct json_lexer *lexer, char *at, struct json_value *key)
{
    if (*at != '"')
        return json_expected(lexer, at, "a name in quotes");
    at = read_string(lexer, at + 1, key);
    return at ? skip_colon(lexer, at) : NULL;
}

static const char *append_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static bool long_number(struct json_value value, struct evt_value *number)
{
    bool is_negative = *value.text == '-';
    const char *end = value.text + value.size;
    uint64_t magnitude;
    if (decimal_unsigned(value.text + is_negative, end, &magnitude) == end &&
        (!is_negative || magnitude <= (uint64_t)INT64_MAX + 1)) {
        *number = evt_integer((int64_t)(is_negative ? 0 - magnitude : magnitude));
        number->type = is_negative || magnitude <= INT64_MAX ? EVT_INTEGER : EVT_UNSIGNED;
        return true;
    }
    char *stop;
    *number = evt_real(strtod(value.text, &stop));
    return stop == end;
}

bool json_number(struct json_value value, struct evt_value *number)
{
    static const double powers[EXACT_DIGITS] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if ((value.kind != JSON_NUMBER && value.kind != JSON_STRING) || !value.size)
        return false;
    const char *end = value.text + value.size;
    uint64_t digits = 0;
    const char *point = append_digits(value.text, &digits);
    if (point == end && value.size <= SAFE_DIGITS) {
        *number = evt_integer((int64_t)digits);
        return true;
    }
    /* The quotient of two exact doubles is rounded correctly. */
    if (*point == '.' && value.size <= EXACT_DIGITS && append_digits(point + 1, &digits) == end) {
        *number = evt_real((double)digits / powers[end - point - 1]);
        return value.size > 1;
    }
    return long_number(value, number);
}

void json_lexer_free(struct json_lexer *lexer)
{
    array_free(&lexer->closers);
}
