/* Writes the records of one rank as calls, with the messages and operations that they prove. */
#ifndef EVT_FORMATS_MPITRACE_RANK_H
#define EVT_FORMATS_MPITRACE_RANK_H

#include "evt/writer.h"
#include "formats/mpitrace/record.h"

enum { MPITRACE_MAX_THREADS = 256 };

struct mpitrace_thread {
    struct evt_track track;
    int64_t free_from;
};

/* It is closed when zeroed. */
struct mpitrace_rank {
    struct evt_trace *trace;
    struct evt_writer *writer;
    uint32_t number, location, communicator, bytes_name, peer_name;
    struct mpitrace_thread threads[MPITRACE_MAX_THREADS];
    size_t thread_count;
    bool hides_sends;
    uint64_t calls, halved, reversed;
};

void mpitrace_rank_open(struct mpitrace_rank *rank, struct evt_trace *trace, struct evt_writer *writer,
                        uint32_t number);

/* Returns false if the call overlaps others on every thread. */
bool mpitrace_rank_add(struct mpitrace_rank *rank, const struct mpitrace_record *record, uint32_t region,
                       int32_t null_peer);
void mpitrace_rank_close(struct mpitrace_rank *rank);

#endif
