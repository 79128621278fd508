/* The sink takes a rank's stream to its file, either directly or reduced to a profile on the way. The
 * functions that take a fault bring their own guard. */
#ifndef EVT_RECORD_SINK_H
#define EVT_RECORD_SINK_H

#include "record/core/process.h"

/* Makes the rank's file, which must not exist. */
bool sink_create(struct fault *fault);

/* Removes the file again, if this rank made it. */
void sink_withdraw(void);

/* Sets process.writer. */
void sink_start(void);

/* Returns the descriptor to which the writer writes. */
int sink_descriptor(void);

/* Renews the file's time, by which a follower on another host tells a quiet rank from a dead one. */
void sink_show_alive(void);

/* Returns false once writing has failed, or recording has been given up. */
bool sink_ok(struct fault *fault);

/* Writes the end mark, unless writing has failed, and closes the file. */
bool sink_finish(struct fault *fault);

#endif
