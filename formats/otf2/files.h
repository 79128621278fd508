/* The files of an archive. libotf2 takes them on trust, and on one that is cut it can loop for ever.
 *
 *     traces.otf2    the anchor, of any stem
 *     traces.def     global definitions
 *     traces/7.def   the id mappings and clock offsets of location 7
 *     traces/7.evt   its events
 */
#ifndef EVT_FORMATS_OTF2_FILES_H
#define EVT_FORMATS_OTF2_FILES_H

#include "formats/common/detect/format.h"

#define OTF_ANCHOR_SUFFIX ".otf2"

/* Every file but the anchor is a series of chunks, each with a header, followed by an end mark. */
enum { OTF_CHUNK_HEADER_SIZE = 18, OTF_EMPTY_FILE_SIZE = OTF_CHUNK_HEADER_SIZE + 2 };

enum recognition otf_probe(const struct candidate *candidate);

/* Returns the path itself, or the only anchor in it if it is a folder. The caller frees it. Returns NULL on
 * failure. */
char *otf_find_anchor(const char *path, struct fault *fault);

/* Fails if the anchor claims more properties than it can hold, because libotf2 would allocate memory for all
 * of them. */
bool otf_check_anchor(const char *path, struct fault *fault);

/* Returns 0 if the file is missing. */
uint64_t otf_file_size(const char *path);

/* Fails if the file is missing, empty or lacks its end mark. */
bool otf_check_whole(const char *path, struct fault *fault);

/* Returns the number of the last event in the chunk at this offset, counted from 1, or 0 if there is no
 * chunk. */
uint64_t otf_last_event_of_chunk(const char *path, uint64_t offset);

#endif
