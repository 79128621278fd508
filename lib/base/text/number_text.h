/* Writes numbers as text, either exactly or rounded and in units that suit people. */
#ifndef EVT_BASE_TEXT_NUMBER_TEXT_H
#define EVT_BASE_TEXT_NUMBER_TEXT_H

#include "base/files/output.h"

enum { NUMBER_TEXT_SIZE = 48 };

/* Writes decimal digits without a NUL, and needs 20 bytes of room. Returns the position after the digits. */
char *text_put_integer(char *to, int64_t value);
void text_write_integer(struct output *output, int64_t value);

/* This is returned by value, so that `text_duration(ns).text` can be an argument of printf. */
struct number_text {
    char text[NUMBER_TEXT_SIZE];
};

/* These give the shortest form that reads back as the same double, which must be finite. */
struct number_text text_real(double value);
void text_write_real(struct output *output, double value);

/* Gives the digits with a point before the last `decimals` of them, which may be up to 9. The suffix must be
 * short. */
struct number_text text_decimal(bool is_negative, uint64_t digits, int decimals, const char *suffix);

/* Gives what "%.*f%s" would, for at most two decimals. */
struct number_text text_fixed(double value, int decimals, const char *suffix);

/* These give texts such as "1.25 ms", "3.50 GiB" and "1,234,567". */
struct number_text text_duration(double nanoseconds);
struct number_text text_bytes(double bytes);
struct number_text text_count(int64_t count);

#endif
