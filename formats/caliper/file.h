/* What the scan of one .cali file leaves for its replay. The records wait in the job's spill file.
 *
 * Caliper writes a thread's records newest piece first, says what an attribute means after using it, and puts
 * the run's settings last. So nothing can be written before a file has been read to its end. */
#ifndef EVT_FORMATS_CALIPER_FILE_H
#define EVT_FORMATS_CALIPER_FILE_H

#include "formats/caliper/action.h"
#include "spill/spill.h"

/* Consecutive records of a file that are either one thread's, in time order, or all without a time. */
struct cali_piece {
    struct spill_extent extent;
    int64_t first_time, last_time;
    int64_t previous; /* the time of the thread's record before it, 0 if there is none, or EVT_UNKNOWN */
    int64_t thread_id;
    uint32_t rank;   /* EVT_NONE until it is known */
    uint32_t thread; /* filled in by cali_order_pieces */
    bool has_thread_id, is_master, has_messages;
};

struct cali_thread {
    size_t first_piece, piece_count;
    uint32_t rank, number; /* the main thread is 0 */
    int64_t id;
    bool has_id, is_master, has_messages;
    int64_t offset; /* from the earliest start of a process to that of its own */
    uint32_t location;
};

struct cali_file {
    const char *path;
    /* The rank of records that name none. It is the first rank in the file, or else the file's position among
     * the inputs. */
    uint32_t rank;
    const struct spill *spill;
    struct spill_extent action_list, operands, members;
    ARRAY(struct cali_piece) pieces; /* those whose records have times */
    ARRAY(struct spill_extent) untimed;
    ARRAY(struct cali_thread) threads; /* by rank and number */

    bool has_gpu_clock;
    int64_t gpu_clock_shift; /* from a GPU's time to the host's */
    struct interner devices;
    ARRAY(struct evt_metadata) globals;
    struct arena arena;
};

/* Reads the file at `path` into the spill. Set the path and the rank, and zero the rest. */
bool cali_scan(struct cali_file *file, struct import *import, struct spill *spill, struct fault *fault);

/* Finds the threads, and sorts the pieces by thread and time. */
void cali_order_pieces(struct cali_file *file, struct import *import);

/* Returns the value of a global, or NULL. */
const char *cali_global(const struct cali_file *file, const char *name);
void cali_file_free(struct cali_file *file);

/* Returns the name of the host that wrote a file, or NULL. */
const char *cali_host(const struct cali_file *file);

/* Goes through the spilled records of a file. */
struct cali_records {
    const struct cali_file *file;
    struct cali_actions actions;
    struct spill_extent unread;
    struct bytes window;
    struct cursor cursor;
    size_t longest_record;
    int64_t time; /* of the record given last */
    struct fault fault;
};

/* Close the records even after a failure. */
bool cali_records_open(struct cali_records *records, const struct cali_file *file, struct fault *fault);
void cali_records_close(struct cali_records *records);

void cali_records_start(struct cali_records *records, struct spill_extent extent);

/* Returns the next record's action, with its operands filled in. Returns NULL at the end of the extent, or
 * after setting `fault`. */
const struct cali_action *cali_records_next(struct cali_records *records);

#endif
