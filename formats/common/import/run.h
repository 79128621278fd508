/* Reads a foreign trace into a stream, which is all that trace2evt does.
 *
 *     struct import *import = import_new(&request, fault);
 *     struct evt_writer_options options = import_writer_options(import);
 *     ... make a trace, and a writer with these options ...
 *     done = import_run(import, trace, writer, fault) && evt_writer_finish(writer, fault);
 *     import_free(import);
 */
#ifndef EVT_FORMATS_COMMON_IMPORT_RUN_H
#define EVT_FORMATS_COMMON_IMPORT_RUN_H

#include "formats/common/detect/format.h"

struct import_request {
    char *const *paths; /* files, folders or "-"; at least one */
    size_t path_count;
    const struct format *format;   /* NULL to find it from the content */
    struct import_options options; /* 0 jobs stands for all CPUs, and 0 shards for the whole trace. */
    const char *const *renames;    /* rules as in rename.h */
    size_t rename_count;
    const char *const *classes; /* rules as in class_rules.h */
    size_t class_count;
};

/* Finds the one format of all the paths. Returns NULL on failure. */
struct import *import_new(const struct import_request *request, struct fault *fault);

const struct format *import_format(const struct import *import);

/* The options leave out the ranks of other shards. They refer to the import, which must therefore outlive the
 * writer. */
struct evt_writer_options import_writer_options(struct import *import);

/* Call it once. The caller finishes the writer. */
bool import_run(struct import *import, struct evt_trace *trace, struct evt_writer *writer,
                struct fault *fault);

/* It accepts NULL too. */
void import_free(struct import *import);

#endif
