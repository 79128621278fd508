/* The records of a stream, as programs see them. evt(5) gives their meaning in full and their encoding.
 *
 * A record has a time, a kind and a subject, which is the id of a definition or EVT_NONE. All kinds but the
 * first few also have up to eight integer fields. Peers and roots are world ranks. */
#ifndef EVT_RECORD_H
#define EVT_RECORD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EVT_NONE UINT32_MAX

/* Times lie strictly between minus and plus this many nanoseconds (146 years), so differences fit. */
#define EVT_TIME_LIMIT (INT64_C(1) << 62)

/* In a field that is otherwise never negative, this means that the source does not give the value. */
enum { EVT_UNKNOWN = -1 };

/* These values are stored in streams, so add new ones only at the end. */
enum evt_kind {
    /* kind                 subject       fields */
    EVT_SKIPPED = 0,          /* -             stands for a kind of a newer version */
    EVT_ENTER = 1,            /* region */
    EVT_LEAVE = 2,            /* region */
    EVT_INSTANT = 3,          /* region */
    EVT_RESUME = 8,           /* region        resume: opens a later piece of a call; not a new call */
    EVT_CUT = 9,              /* region        cut: closes a piece of a call that was not left here */
    EVT_ATTRIBUTE = 10,       /* name          value: belongs to the nearest earlier record of another kind */
    EVT_COUNTER = 11,         /* counter       value */
    EVT_SEND = 12,            /* communicator  message: where a send starts */
    EVT_SEND_DONE = 13,       /* -             request: where a nonblocking send completes */
    EVT_POST = 14,            /* -             request: where a nonblocking receive is posted */
    EVT_RECEIVE = 15,         /* communicator  message: where a receive completes */
    EVT_CANCEL = 16,          /* -             request */
    EVT_COLLECTIVE = 17,      /* communicator  collective: where it ends */
    EVT_COLLECTIVE_POST = 18, /* -        request: where a nonblocking collective starts */
    EVT_TRANSFER = 19,        /* communicator  transfer: one-sided */
    EVT_IO = 20,              /* name (file)   io: where the operation ends */
    EVT_LINK = 21,            /* name          link */
    EVT_ITERATION = 22,       /* name (loop)   iteration */
    EVT_FORK = 23,            /* -             team */
    EVT_JOIN = 24,            /* -             team */
    EVT_LOCK = 25,            /* -             lock */
    EVT_TASK_SWITCH = 26,     /* -            task */
    EVT_SAMPLE = 27,          /* path          sample */
    EVT_GAP = 28,             /* -             gap */

    /* A profile stream holds only these and attributes, all at time 0. */
    EVT_ROW = 29,       /* path          row */
    EVT_ROW_VALUE = 30, /* counter       row_value: of the preceding row; EVT_NONE is time in nanoseconds */
    EVT_TRAFFIC = 31,   /* communicator  traffic: the total of the sends to one peer */
    EVT_STATISTIC = 32, /* counter       statistic: a summary of its values */

    EVT_PENDING = 33, /* communicator  pending: what the thread was waiting for when it was last seen */
    EVT_KIND_COUNT
};

enum { EVT_FIRST_KIND_WITH_FIELDS = EVT_RESUME, EVT_MAX_FIELDS = 8 };

struct evt_record {
    int64_t time;
    uint32_t subject;
    uint16_t detail; /* where its block keeps its fields */
    uint8_t kind;    /* enum evt_kind */
};

struct evt_resume {
    int64_t elapsed; /* the length of the call's earlier pieces */
};

enum evt_cut_reason {
    EVT_CUT_UNCLOSED, /* the call has no end; this is all of it */
    EVT_CUT_CROSSED,  /* it overlaps another call without nesting; the rest may follow */
    EVT_CUT_PAUSED,   /* its task was suspended, or a time window ends; the rest may follow */
};

struct evt_cut {
    int64_t reason;  /* enum evt_cut_reason */
    int64_t repairs; /* 1 if this cut makes the call count as repaired, which happens once per call */
    /* If this is not 0, no piece follows, and the call really ended this much later (or earlier, if it is
     * negative). That time counts towards the call's length, but every moment of it belongs to a call that
     * began later. */
    int64_t remaining;
};

enum evt_value_type { EVT_INTEGER, EVT_UNSIGNED, EVT_REAL, EVT_TEXT, EVT_JSON };

struct evt_value {
    int64_t type; /* enum evt_value_type; a counter's is a number */
    int64_t bits; /* the integer, the double's bits, or the text's offset in its block */
};

struct evt_message {
    int64_t peer, tag, bytes;
    int64_t request;     /* names a nonblocking operation on its location until it completes */
    int64_t nonblocking; /* 1 if `request` is valid */
    /* This counts the messages with the same communicator, sender, receiver and tag from 1, and is equal at
     * both ends. It is 0 if it is not known. It is negated if it is tentative, which means that earlier
     * messages may have gone unrecorded. Readers leave it 0, unless the source itself identifies its
     * messages. */
    int64_t sequence;
};

struct evt_request {
    int64_t id;
};

enum evt_operation {
    EVT_OPERATION_OTHER,
    EVT_BARRIER,
    EVT_BROADCAST,
    EVT_SCATTER,
    EVT_GATHER,
    EVT_REDUCE,
    EVT_ALLGATHER,
    EVT_ALLTOALL,
    EVT_ALLREDUCE,
    EVT_REDUCE_SCATTER,
    EVT_SCAN,
    EVT_NEIGHBOUR_EXCHANGE,
    EVT_HANDLE_MANAGEMENT, /* making or freeing a communicator, window or file; initialisation */
    EVT_OPERATION_COUNT
};

struct evt_collective {
    int64_t operation; /* enum evt_operation */
    int64_t root, sent, received;
    int64_t duration; /* it began this long before the record */
    int64_t request, nonblocking;
    /* This counts the collectives with the same communicator and `nonblocking` from 1, and is equal on all
     * members. Zero and negative values mean the same as for messages. */
    int64_t sequence;
};

enum evt_transfer_operation { EVT_PUT, EVT_GET, EVT_ACCUMULATE };

struct evt_transfer {
    int64_t operation; /* enum evt_transfer_operation */
    int64_t peer, bytes;
};

enum evt_io_operation { EVT_READ, EVT_WRITE, EVT_OPEN, EVT_CLOSE, EVT_SEEK, EVT_FLUSH, EVT_IO_OTHER };

struct evt_io {
    int64_t operation; /* enum evt_io_operation */
    int64_t bytes, offset;
    int64_t duration; /* it began this long before the record */
};

enum evt_link_end { EVT_LINK_FROM, EVT_LINK_STEP, EVT_LINK_TO };

enum evt_link_type {
    EVT_LAUNCH, /* from a call to the GPU work that it started; ids hold within a rank */
    EVT_FLOW,   /* any other arrow; ids hold within the trace */
};

/* A link lies inside the call that it connects. The ends of one link agree in subject, type and id. */
struct evt_link {
    int64_t end;  /* enum evt_link_end */
    int64_t type; /* enum evt_link_type */
    int64_t id;
};

struct evt_iteration {
    int64_t number;
    int64_t ends; /* 0 where the iteration begins, 1 where it ends */
};

struct evt_team {
    int64_t threads;
};

struct evt_lock {
    int64_t id;
    int64_t releases; /* 0 where the lock is acquired, 1 where it is released */
    int64_t order;
};

struct evt_task {
    int64_t id; /* the task that runs from here on; 0 is the thread's own */
};

struct evt_sample {
    int64_t period; /* the nanoseconds that the sample stands for */
};

struct evt_gap {
    int64_t ends; /* 0 where recording stops, 1 where it goes on */
};

enum evt_pending_operation {
    EVT_PENDING_NOTHING,
    EVT_PENDING_SEND,
    EVT_PENDING_RECEIVE,
    EVT_PENDING_COLLECTIVE
};

/* The last records of a thread whose run was killed or is still going on. */
struct evt_pending {
    int64_t operation;             /* enum evt_pending_operation */
    int64_t peer, tag;             /* EVT_UNKNOWN for a wildcard; a collective's peer is its root, if known */
    int64_t nonblocking, sequence; /* of a collective, as its own record would have them */
    int64_t elapsed; /* only in a recording's own files: it was seen this long after the record */
};

enum evt_row_form {
    EVT_ROW_PATH, /* a call path from its root */
    EVT_ROW_FLAT, /* a region over all its paths; the path is that region alone */
    EVT_ROW_TAIL, /* the last few regions of paths */
};

struct evt_row {
    int64_t form;                                                     /* enum evt_row_form */
    int64_t calls, child_calls, repaired_calls, min_visit, max_visit; /* each may be EVT_UNKNOWN */
    int64_t first_visit;  /* a time or a serial number that orders rows as they were first entered */
    int64_t merged_ranks; /* how many ranks the row already sums; 0 if it is its location's own */
};

enum { EVT_HAS_INCLUSIVE = 1, EVT_HAS_EXCLUSIVE = 2, EVT_HAS_RANK_RANGE = 4 };

struct evt_row_value {
    int64_t present; /* EVT_HAS_* */
    int64_t type;    /* enum evt_value_type, of all four; time is an integer */
    int64_t inclusive, exclusive;
    int64_t rank_min, rank_max; /* of the inclusive value over merged ranks */
};

struct evt_traffic {
    int64_t peer, count, bytes;
};

struct evt_statistic {
    int64_t count;
    int64_t min, max, mean, sum_of_squares; /* the bits of doubles */
};

union evt_fields {
    int64_t all[EVT_MAX_FIELDS];
    struct evt_resume resume;
    struct evt_cut cut;
    struct evt_value value;
    struct evt_message message;
    struct evt_request request;
    struct evt_collective collective;
    struct evt_transfer transfer;
    struct evt_io io;
    struct evt_link link;
    struct evt_iteration iteration;
    struct evt_team team;
    struct evt_lock lock;
    struct evt_task task;
    struct evt_sample sample;
    struct evt_gap gap;
    struct evt_pending pending;
    struct evt_row row;
    struct evt_row_value row_value;
    struct evt_traffic traffic;
    struct evt_statistic statistic;
};

static inline bool evt_has_fields(unsigned kind)
{
    return kind >= EVT_FIRST_KIND_WITH_FIELDS;
}

/* These have no branches, because in the hottest loops a record is as likely to open a call as to close
 * one. */
static inline bool evt_opens(unsigned kind)
{
    return (UINT64_C(1) << EVT_ENTER | UINT64_C(1) << EVT_RESUME) >> kind & 1;
}

static inline bool evt_closes(unsigned kind)
{
    return (UINT64_C(1) << EVT_LEAVE | UINT64_C(1) << EVT_CUT) >> kind & 1;
}

/* Returns a sequence without the sign that marks it as tentative. */
static inline int64_t evt_sequence_number(int64_t sequence)
{
    return sequence < 0 ? (int64_t)(0 - (uint64_t)sequence) : sequence;
}

/* Returns whether the call ends with this cut, so that no piece of it follows. */
static inline bool evt_cut_is_final(const struct evt_cut *cut)
{
    return cut->reason == EVT_CUT_UNCLOSED || cut->remaining != 0;
}

static inline struct evt_value evt_integer(int64_t integer)
{
    struct evt_value value = {EVT_INTEGER, integer};
    return value;
}

static inline struct evt_value evt_real(double real)
{
    struct evt_value value = {EVT_REAL, 0};
    memcpy(&value.bits, &real, sizeof real);
    return value;
}

static inline bool evt_is_number(struct evt_value value)
{
    return value.type <= EVT_REAL;
}

static inline double evt_number(struct evt_value value)
{
    double real;
    memcpy(&real, &value.bits, sizeof real);
    if (value.type == EVT_REAL)
        return real;
    return value.type == EVT_UNSIGNED ? (double)(uint64_t)value.bits : (double)value.bits;
}

#endif
