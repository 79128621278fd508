/* Streams for tests, from a short script. Lines or semicolons separate statements; "..." keeps blanks.
 *
 *     location 0 0; 0 enter main; attribute file=a.c; 5 send world peer=1 bytes=8; 9 leave main
 *
 *   location RANK THREAD [thread|gpu|metric] [device=N] [host=NAME] [sole] [lane]
 *                                                             starts a location, or returns to one
 *   region NAME CLASS [FILE [MODULE [SITE [GROUP]]]]          before its first use; MPI_* need none
 *   counter NAME gauge|total|increment [at_calls] [UNIT]      before its first use; the default is a gauge
 *   communicator NAME RANK... [hidden]                        before its first use
 *   metadata KEY VALUE [RANK]
 *   flags matched|profile|unaligned|partial|unrelated_ranks|numbered
 *   flush                                                     ends the location's block
 *   TIME KIND [SUBJECT] [FIELD=VALUE]...     kinds, fields and their choices as in lib/evt/record.c;
 *                                            a path is a/b/c, "-" is no subject, and a counter's value may be
 * real attribute NAME=VALUE...                  of the preceding record
 */
#ifndef EVT_TESTS_SCRIPT_H
#define EVT_TESTS_SCRIPT_H

#include "base/files/output.h"

bool script_to_stream(const char *script, struct output *output, struct fault *fault);

#endif
