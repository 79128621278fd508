/* The numbers that Extrae gives to event types, states and MPI's routines. Paraver's ready-made views select
 * by these numbers, so the writer uses them too. */
#ifndef EVT_FORMATS_PARAVER_EXTRAE_H
#define EVT_FORMATS_PARAVER_EXTRAE_H

#include "evt/definitions.h"

/* The comment by which evt2paraver's .prv and .pcf files are recognised. */
#define PARAVER_MARK "#evt2paraver"

/* evt2paraver's own type, whose values are those of the user functions, with their classes as labels. */
enum { TYPE_OF_CLASSES = 999999 };
#define LABEL_OF_CLASSES "Class of each user function (evtools)"

enum prv_record_kind { PRV_STATE = 1, PRV_EVENTS, PRV_MESSAGE, PRV_OLD_COLLECTIVE };

enum extrae_type {
    TYPE_SAMPLED = 30000000, /* plus the depth */
    TYPE_APPLICATION = 40000001,
    TYPE_TRACING = 40000012,
    TYPE_PRESET_COUNTER = 42000000,
    TYPE_NATIVE_COUNTER = 44000000,
    TYPE_MPI_POINT_TO_POINT = 50000001,
    TYPE_MPI_COLLECTIVE,
    TYPE_MPI_OTHER,
    TYPE_MPI_ONE_SIDED,
    TYPE_MPI_IO,
    TYPE_BYTES_SENT = 50100001,
    TYPE_BYTES_RECEIVED,
    TYPE_IS_ROOT,
    TYPE_COMMUNICATOR,
    TYPE_USER_FUNCTION = 60000019,
    TYPE_CALLER = 70000000,      /* plus the depth */
    TYPE_CALLER_LINE = 80000000, /* plus the depth */
};

enum extrae_state {
    STATE_IDLE,
    STATE_RUNNING,
    STATE_NOT_CREATED,
    STATE_RECEIVE,
    STATE_SEND,
    STATE_SYNCHRONISATION,
    STATE_TEST,
    STATE_FORK_JOIN,
    STATE_WAIT,
    STATE_BLOCKED,
    STATE_IMMEDIATE_SEND,
    STATE_IMMEDIATE_RECEIVE,
    STATE_IO,
    STATE_COLLECTIVE,
    STATE_NOT_TRACED,
    STATE_OTHER,
    STATE_SEND_RECEIVE,
    STATE_COUNT
};

struct state_name {
    const char *label;
    enum evt_class category;
};

extern const struct state_name extrae_states[STATE_COUNT];

/* Values from here on are free for the routines that extrae_mpi_value does not know. */
enum { FIRST_FREE_MPI_VALUE = 1000 };

/* Returns the value that stands for a routine, or 0. */
int64_t extrae_mpi_value(const char *name);

/* Returns the name of the routine that has a value, which the caller frees, or NULL. */
char *extrae_mpi_name(int64_t value);

#endif
