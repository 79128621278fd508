/* Reads one file of an HPCToolkit database, which has a header, a table of sections, and structures that
 * point to each other.
 *
 *     "HPCTOOLKIT" "meta" 4 0, then (u64 size, u64 offset) for each section, ..., "_meta.db"
 *
 * Every access is checked. An access outside the file returns 0 and is remembered as a fault, so call
 * database_ok afterwards. */
#ifndef EVT_FORMATS_HPCTOOLKIT_DATABASE_H
#define EVT_FORMATS_HPCTOOLKIT_DATABASE_H

#include "formats/common/import/import.h"

#define DATABASE_MAGIC "HPCTOOLKIT"
#define OLD_DATABASE_MAGIC "HPCPROF-"

enum database_kind { META_DB, PROFILE_DB, TRACE_DB };

/* It is closed when zeroed. */
struct database {
    char *path;
    int descriptor;
    const uint8_t *bytes;
    uint64_t size; /* without the end mark */
    bool is_cut;
    struct fault fault;
};

struct database_array {
    uint64_t start;
    uint32_t count, stride;
};

/* Checks the header and the end mark. Close it whatever the outcome. */
bool database_open(struct database *database, struct import *import, const char *folder,
                   enum database_kind kind, struct fault *fault);
void database_close(struct database *database);

/* Says that the folder has a format from before version 4. Always returns false. */
bool database_is_too_old(const char *path, struct fault *fault);

bool database_ok(const struct database *database, struct fault *fault);
void database_reject(struct database *database, uint64_t offset, const char *cause);

/* Reads a number of 1 to 8 bytes. */
uint64_t database_number(struct database *database, uint64_t offset, size_t size);

/* Follows the pointer at an offset to a structure of `size` bytes. Returns its place, or 0 for a null
 * pointer. */
uint64_t database_follow(struct database *database, uint64_t offset, uint64_t size);

/* Follows a pointer to a text, which is valid until the file is closed. Returns NULL for a null pointer. */
const char *database_text(struct database *database, uint64_t offset);

/* Returns the place of a section, by its number in the table. */
uint64_t database_section(struct database *database, unsigned number);

/* Reads the usual pointer, count and one-byte stride. Empty unless all of it lies in the file. */
struct database_array database_array(struct database *database, uint64_t offset, size_t count_size,
                                     uint32_t least_stride);

static inline uint64_t database_element(struct database_array array, uint32_t index)
{
    return array.start + (uint64_t)index * array.stride;
}

#endif
