/* XXH3 is the project's only hash function. It serves both checksums and tables. */
#ifndef EVT_BASE_HASH_H
#define EVT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);

#endif
