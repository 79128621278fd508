/* Inflating a gzip file, a chunk at a time, ahead of its reader. */
#ifndef EVT_FORMATS_COMMON_INPUT_GUNZIP_H
#define EVT_FORMATS_COMMON_INPUT_GUNZIP_H

#include <stddef.h>

#include "base/fault.h"

enum { GUNZIP_CHUNK = 256 << 10 };

struct gunzip;

bool gunzip_has_magic(const char *bytes, size_t size);

/* `head` is what was already read from the descriptor, at most a chunk. The descriptor and name are borrowed.
 */
struct gunzip *gunzip_new(int descriptor, const char *name, const char *head, size_t head_size);

/* Copies up to a chunk to `to`. Damage fails only after everything before it has been delivered. */
enum step gunzip_next(struct gunzip *gunzip, char *to, size_t *size, struct fault *fault);

/* Takes NULL too. */
void gunzip_free(struct gunzip *gunzip);

#endif
