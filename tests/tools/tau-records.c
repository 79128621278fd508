/* tau-records [-b] [REPEATS]: turns lines of "EVENT NODE THREAD PARAMETER MICROSECONDS" into a TAU .trc file.
 *
 * -b writes big-endian records. All lines but the first are written REPEATS times, each time later by their
 * span. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

enum { FIELDS = 5, TIME = FIELDS - 1 };

struct record {
    uint64_t fields[FIELDS];
};

static void write_record(struct record record, uint64_t delay, bool is_big_endian)
{
    static const unsigned sizes[FIELDS] = {4, 2, 2, 8, 8};
    record.fields[TIME] += delay;
    for (size_t field = 0; field < FIELDS; field++)
        for (unsigned byte = 0; byte < sizes[field]; byte++)
            putchar_unlocked(
                (uint8_t)(record.fields[field] >> 8 * (is_big_endian ? sizes[field] - 1 - byte : byte)));
}

int main(int argc, char **argv)
{
    bool is_big_endian = argc > 1 && strcmp(argv[1], "-b") == 0;
    uint64_t repeats = argc > 1 + is_big_endian ? strtoull(argv[argc - 1], NULL, 10) : 1;
    ARRAY(struct record) records = {0};
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        struct record *record = array_push(&records);
        char *at = line;
        for (size_t field = 0; field < FIELDS; field++)
            record->fields[field] = strtoull(at, &at, 0);
    }
    for (uint64_t repeat = 0; repeat < repeats && records.count; repeat++) {
        uint64_t span = records.items[records.count - 1].fields[TIME] - records.items[0].fields[TIME];
        for (size_t i = repeat > 0; i < records.count; i++)
            write_record(records.items[i], repeat * span, is_big_endian);
    }
    array_free(&records);
    return fflush(stdout) != 0;
}
