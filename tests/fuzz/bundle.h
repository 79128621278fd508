/* One fuzzer input as several named parts: the files of a folder, or the blocks of a stream.
 *
 * The form is what `tail -v -n +1 FILE...` prints. Bytes before the first heading are a part named "input".
 *
 *     ==> run.sts <==
 *     PROCESSORS 1
 *
 *     ==> run.0.log <==
 *     6 0
 */
#ifndef EVT_FUZZ_BUNDLE_H
#define EVT_FUZZ_BUNDLE_H

#include "base/bytes.h"

struct part {
    char name[64];
    struct cursor content;
};

/* False at the end. */
bool bundle_next(struct cursor *bundle, struct part *part);

void bundle_add(struct bytes *bundle, const char *name, const void *content, size_t size);

#endif
