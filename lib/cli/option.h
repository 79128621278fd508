/* A program lists its options in a table, and these parsers read the usual kinds of value. */
#ifndef EVT_CLI_OPTION_H
#define EVT_CLI_OPTION_H

#include "base/memory.h"

/* A parser stores the value of `text`, or says with fail_usage what it expected. Its caller adds the option's
 * name to the message. */
typedef bool cli_parser(const char *text, void *target, struct fault *fault);

struct cli_option {
    const char *name;
    char letter; /* or 0 */
    /* This is what the help calls the value, such as "FILE" or "rank|thread". It is NULL for a flag, and also
     * for cli_choice, whose names are shown instead. */
    const char *argument;
    const char *help; /* a newline in it starts another line */
    cli_parser *parse;
    void *target;
};

struct cli_choice {
    const char *const *names; /* ended by NULL */
    int chosen;
};

/* This collects every value of a repeatable option. The caller frees the array. */
struct cli_texts {
    ARRAY(const char *) list;
};

cli_parser cli_flag;     /* bool */
cli_parser cli_text;     /* const char * */
cli_parser cli_texts;    /* struct cli_texts */
cli_parser cli_choice;   /* struct cli_choice */
cli_parser cli_count;    /* uint64_t, from 1 to 2^31 - 1 */
cli_parser cli_real;     /* double, not negative; a % may follow */
cli_parser cli_duration; /* int64_t nanoseconds, from "1.5ms"; the unit is one of ns us ms s m h */
cli_parser cli_size;     /* uint64_t bytes, from "200M"; K, M, G and T are powers of 1024 */

/* Adds a bit to `chosen` for each item of a comma-separated list. `names` is ended by NULL. */
bool cli_choose_many(const char *text, const char *const *names, unsigned *chosen, struct fault *fault);

/* Joins names, which NULL ends, into a text that the caller frees. */
char *cli_join(const char *const *names, const char *separator);

#endif
