/* An operation is a call in which one location can wait for another:
 *
 *         gap: activities      start        until             end
 *     ... ---------------------[  waiting    |    transfer     ]--- ...
 *                                            ^ the start of its cause, on another location
 *
 * Operations go by ids, of which 0 means none. The ids ascend along a location, but are otherwise left to
 * chance, so no result may depend on their order. */
#ifndef EVT_ANALYSIS_WAITS_OPERATION_H
#define EVT_ANALYSIS_WAITS_OPERATION_H

#include <stddef.h>

#include "base/number.h"

enum wait_pattern {
    WAIT_NONE,
    /* A worker or a stream has no work, or a host lets its GPU work. This guides the critical path, but does
       not count as waiting. */
    WAIT_IDLE,
    WAIT_LATE_RECEIVER,
    WAIT_ABSENT_RECEIVER,
    WAIT_LATE_SENDER,
    WAIT_ABSENT_SENDER,
    WAIT_AT_BARRIER,
    WAIT_AT_NXN,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_EARLY_SCAN,
    WAIT_FOR_NEIGHBOUR,
    WAIT_AT_FENCE,
    WAIT_AT_FILE,
    WAIT_AT_SETUP,
    WAIT_AT_OPENMP_BARRIER,
    WAIT_PATTERN_COUNT
};

/* Why an operation cannot end before another has started. */
enum need {
    NEED_NOTHING,
    NEED_SEND,     /* the message must be sent */
    NEED_RECEIVE,  /* the receive must be posted */
    NEED_PROGRESS, /* the partner must be inside MPI */
    NEED_MEMBER,   /* another member of a collective or a team must arrive */
    NEED_WORK,     /* an idle worker must be given work */
    NEED_GPU,      /* a job that the host waits for must end */
    NEED_LIST,     /* the operation has a list of dependencies, each with a need of its own */
};

enum operation_flag {
    OPERATION_OF_MPI = 1 << 0,
    OPERATION_NEVER_WAITS = 1 << 1,
    OPERATION_COVERED = 1 << 2,       /* its length is counted in `paired_time` already, or must not be */
    OPERATION_MEETS = 1 << 3,         /* all members of a group arrive before any of them goes on */
    OPERATION_OF_ALL = 1 << 4,        /* it is a blocking collective of all ranks */
    OPERATION_PROGRESSES = 1 << 5,    /* MPI moves pending messages along during it */
    OPERATION_LACKS_RECORDS = 1 << 6, /* the trace does not say what it receives or completes */
    OPERATION_COMPLETES_ALL = 1 << 7, /* it completes all of several requests, as MPI_Waitall does */
    OPERATION_UNRECORDED = 1 << 8,    /* it stands for a time in which nothing was recorded */
    OPERATION_IN_PARALLEL = 1 << 9,   /* the gap before it lies in an OpenMP parallel region */
    OPERATION_HAS_SHARES = 1 << 10,   /* the gap before it holds several activities */
    OPERATION_INITIALISES = 1 << 11,  /* it is MPI_Init */
    OPERATION_AWAITS_JOB = 1 << 12,   /* it is the time on a GPU stream before a kernel or copy */
    OPERATION_ENDS_LAUNCH = 1 << 13,  /* a slow launch, which began at the previous operation, returns here */
    OPERATION_IS_LAST = 1 << 14,      /* its location ends with it */
    OPERATION_IS_UNUSUAL = 1 << 15,   /* part of it is stored as a struct unusual_operation */
};

/* An operation as the analyses see it. It is stored in the smaller forms below. */
struct operation {
    int64_t start, end;
    int64_t until;     /* it waited from its start until then */
    const void *place; /* where it was unpacked from; only for operation_expect */
    uint32_t id, location;
    uint32_t previous, next; /* its neighbours on its location */
    uint32_t node;           /* its call path in the graph's tree */
    uint32_t cause;          /* the operation whose start it waited for */
    uint32_t first_cause;    /* what it waited for first, if it then waited for a partner outside MPI */
    uint32_t needed;         /* the operation that it depends on, or with NEED_LIST its first dependency */
    uint32_t before;         /* the activity in the gap before it, or the first of that gap's shares */
    uint16_t flags;          /* enum operation_flag */
    uint8_t pattern, first_pattern; /* enum wait_pattern, for `cause` and for `first_cause` */
    uint8_t need;                   /* enum need */
};

static inline bool operation_waited(const struct operation *operation)
{
    return operation->pattern > WAIT_IDLE;
}

/* On a trace that is rich in messages, getting the memory for the operations and moving through it take much
 * of the time. So they are stored with short lengths, without the fields that the analysis does not need, and
 * in segments, which hold what a run of them has in common. */
struct __attribute__((packed, aligned(4))) stored_operation {
    int64_t start;
    uint32_t length; /* with OPERATION_IS_UNUSUAL, this is the index of the unusual part instead */
    uint32_t waited;
    uint32_t node, cause;
    uint16_t flags;
    uint8_t pattern, need;
    /* There is one of these if the graph keeps dependencies or activities, and else none. */
    struct operation_links {
        uint32_t needed, before;
    } links[];
};

/* The rest of an operation that lasts over four seconds or waits twice. */
struct unusual_operation {
    int64_t end, until;
    uint32_t first_cause;
    uint8_t first_pattern;
};

enum {
    SEGMENT_OPERATIONS = 16,
    LARGEST_OPERATION = sizeof(struct stored_operation) + sizeof(struct operation_links)
};

/* Consecutive operations of one location. The segment's number is their id divided by SEGMENT_OPERATIONS. */
struct segment {
    uint32_t location;
    uint32_t previous, next; /* the operations before its first and after its last */
    char operations[SEGMENT_OPERATIONS * LARGEST_OPERATION]; /* only the part in use is stored */
};

/* A hint that the operation this many places further along the location will soon be needed. It costs less
 * than graph_expect, and is mostly right. */
static ALWAYS_INLINE void operation_expect(const struct operation *operation, int distance)
{
    __builtin_prefetch((const char *)operation->place + (ptrdiff_t)distance * LARGEST_OPERATION);
}

#endif
