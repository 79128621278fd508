/* TAU's conventions for names, which its profiles and traces share, whether read or written. */
#ifndef EVT_FORMATS_TAU_NAMES_H
#define EVT_FORMATS_TAU_NAMES_H

#include "formats/common/import/import.h"

#define TAU_METRIC_FOLDER "MULTI__"
#define TAU_PATH_SEPARATOR " => "
#define TAU_SENT_TO_ALL "Message size sent to all nodes"
#define TAU_SENT_TO_NODE "Message size sent to node "

/* With this group and these keys, evt2tau marks what it had to make up, so that it is not read back as
 * measured. */
#define TAU_UNCOUNTED_GROUP "|CALLS_UNKNOWN"
#define TAU_UNSIZED_TO_NODE "Messages of unknown size sent to node "
#define TAU_KEY_FILLER "Absent Rank"
#define TAU_KEY_PARTIAL "Salvaged"

/* The group that evt2tau gives each class. */
extern const char *const tau_class_groups[EVT_CLASS_COUNT];

/* The N.C.T of a file's name. */
struct tau_thread {
    int32_t node; /* -1 in a process that never learnt its rank */
    uint32_t context, thread;
};

/* Reads a file name that is exactly PREFIX N.C.T SUFFIX. */
bool tau_thread_of(const char *name, const char *prefix, const char *suffix, struct tau_thread *thread);
int tau_compare_threads(const struct tau_thread *a, const struct tau_thread *b);

static inline uint32_t tau_rank(const struct tau_thread *thread)
{
    return thread->node < 0 ? 0 : (uint32_t)thread->node;
}

/* `location` gives everything except the rank and the name. */
uint32_t tau_define_location(struct evt_trace *trace, const struct tau_thread *thread,
                             struct evt_location location);

/* Cuts the blanks off both ends, in place. */
char *tau_trim(char *text);

/* Defines a timer's region, with the file and line that a name like "f [{a.c} {12,1}]" holds. */
uint32_t tau_define_region(struct import *import, const char *name, const char *group);

uint32_t tau_define_user_event(struct evt_trace *trace, const char *name, enum evt_counter_mode mode);

/* TAU gives peers as world ranks, and does not say on which communicator they were reached. */
uint32_t tau_define_communicator(struct evt_trace *trace);

/* TAU copies variables of the environment into its metadata under their own names. */
bool tau_is_environment(const char *key);

/* Says that a file holds a thread's profile of one metric, or its trace if the metric is empty. */
bool tau_claim_thread(struct import *import, const struct tau_thread *thread, const char *metric,
                      const char *path, struct fault *fault);

#endif
