/* Reads the lines of a .prv before its records: the end time, nodes, applications with the threads and node
 * of each task, and communicators.
 *
 *     #Paraver (09/10/2019 at 16:08):6082352213_ns:1(4):1:2(1:1,1:1),1
 *     c:1:1:2:1:2
 *
 * The tasks of all applications become consecutive ranks, and their threads get consecutive numbers too. */
#ifndef EVT_FORMATS_PARAVER_HEADER_H
#define EVT_FORMATS_PARAVER_HEADER_H

#include "formats/common/import/import.h"

#define PRV_MAGIC "#Paraver"
#define LONE_CARRIAGE_RETURN "lines must end in LF or CRLF, and this one has a CR alone"

struct prv_task {
    uint32_t application, first_thread, thread_count, node; /* nodes count from 1 */
};

struct prv_application {
    uint32_t first_rank, task_count;
};

/* It is empty when zeroed. */
struct prv_header {
    int64_t unit, end_time; /* in nanoseconds */
    ARRAY(struct prv_application) applications;
    ARRAY(struct prv_task) tasks; /* by rank */
    ARRAY(uint32_t) rank_of;      /* by thread */
    struct map communicators;     /* the stream's ids, by application and Paraver's id */
    bool is_excerpt;              /* Paraver's cutter has made it from a longer trace */
    bool is_own;                  /* evt2paraver has written it */
};

/* Leaves the input at the first record. */
bool prv_header_read(struct prv_header *header, struct evt_trace *trace, struct input *input,
                     struct fault *fault);
void prv_header_free(struct prv_header *header);

/* Returns the thread that three fields name (application, task, thread), or EVT_NONE. */
static inline uint32_t prv_find_thread(const struct prv_header *header, const int64_t *fields)
{
    uint64_t application = (uint64_t)fields[0] - 1, task = (uint64_t)fields[1] - 1;
    if (application >= header->applications.count ||
        task >= header->applications.items[application].task_count)
        return EVT_NONE;
    const struct prv_task *found =
        &header->tasks.items[header->applications.items[application].first_rank + task];
    uint64_t thread = (uint64_t)fields[2] - 1;
    return thread < found->thread_count ? found->first_thread + (uint32_t)thread : EVT_NONE;
}

/* Returns the stream's id for a communicator that a rank names, or EVT_NONE. */
static inline uint32_t prv_find_communicator(const struct prv_header *header, uint32_t rank, int64_t id)
{
    return map_get(&header->communicators, map_pair(header->tasks.items[rank].application, (uint32_t)id));
}

#endif
