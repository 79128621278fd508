/* The entry points for libFuzzer. $EVT_FUZZ_TARGET names the target. */
#include <ctype.h>

#include "formats/common/detect/detect.h"
#include "tests/fuzz/trial.h"
#include "tests/support/random.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

static const char *const edges[] = {
    "0",
    "1",
    "-1",
    "-2",
    "65535",
    "16777215",
    "2147483647",
    "-2147483648",
    "4294967294",
    "4294967295",
    "4294967296",
    "1000000000000",
    "4611686018427387",
    "4611686018427387903",
    "-4611686018427387903",
    "2305843009213693951",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
};

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    const char *target = getenv("EVT_FUZZ_TARGET");
    /* libzstd reserves the window that a packed file asks for, and zstd --long may rightly ask for 2 GiB. */
    static const uint8_t zstd_magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    if (!target || !format_named(target) || !memmem(input, size, zstd_magic, sizeof zstd_magic))
        trial_run(target ? target : "stream", input, size);
    return 0;
}

static bool is_in_number(uint8_t byte)
{
    return isdigit(byte) || byte == '-';
}

/* One change in three puts an extreme in the place of a written number, which changing bytes hardly ever
 * does. */
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed)
{
    uint64_t random = seed;
    size_t start = size && random_below(&random, 3) == 0 ? random_below(&random, (uint32_t)size) : size;
    while (start < size && !is_in_number(input[start]))
        start++;
    size_t end = start;
    while (end < size && is_in_number(input[end]))
        end++;
    while (start > 0 && is_in_number(input[start - 1]))
        start--;
    const char *edge = edges[random_below(&random, COUNT_OF(edges))];
    size_t length = strlen(edge), rest = size - end;
    if (rest == 0 || start + length + rest > room)
        return LLVMFuzzerMutate(input, size, room);
    memmove(input + start + length, input + end, rest);
    memcpy(input + start, edge, length); /* NOLINT(bugprone-not-null-terminated-result): bytes, not text */
    return start + length + rest;
}
