/* Says what the records of a file do, in the stream's terms.
 *
 * Records that differ only in their numbers have one shape, and a file has few shapes. Each becomes an action
 * once, and a record in the spill is just the action's number, the step in time, and the operands that
 * vary. */
#ifndef EVT_FORMATS_CALIPER_ACTION_H
#define EVT_FORMATS_CALIPER_ACTION_H

#include "formats/caliper/document.h"
#include "formats/common/import/import.h"

enum cali_verb {
    CALI_MEASURE, /* has nothing but its counters */
    CALI_ENTER,
    CALI_LEAVE,
    CALI_REPLACE, /* leaves `region`, if there is one, and enters the subject */
    CALI_INSTANT,
    CALI_SET_GAUGE,
    CALI_BEGIN_ITERATION,
    CALI_END_ITERATION,
    CALI_BEGIN_IO,
    CALI_MOVE_IO,
    CALI_END_IO,
    CALI_FORK,
    CALI_JOIN,
    CALI_SEND,
    CALI_RECEIVE,
    CALI_COLLECTIVE,
    CALI_BEGIN_ASYNC,
    CALI_END_ASYNC,
    CALI_SAMPLE,
    CALI_ACTIVITY,
    CALI_ADD_TOTALS,
    CALI_OTHER_CHANNEL,
};

struct cali_operand {
    enum cali_role role;
    uint32_t counter; /* only for the roles that need one; EVT_NONE stands for time */
    struct evt_value value;
};

struct cali_action {
    enum cali_verb verb;
    uint32_t subject;      /* of the record that it makes; EVT_NONE for a region that is named by a number */
    uint32_t region;       /* the call in which a message lies, or that is replaced */
    uint32_t path;         /* where a profile or a GPU activity needs it; else EVT_NONE */
    uint32_t operation;    /* enum evt_operation or enum evt_io_operation */
    uint32_t device;       /* of an activity: numbers the file's devices */
    const char *direction; /* of a copy: static text, or NULL */
    /* These describe a communicator. If `first_member` is EVT_NONE, the members are in the order of the
     * world. */
    uint32_t member_count, first_member;
    uint32_t first_operand, operand_count;
    uint32_t varying_count; /* the first operands, whose values each record brings */
    bool has_counters;
    bool ends_matched_receive;
};

/* It is empty when zeroed. */
struct cali_actions {
    ARRAY(struct cali_action) list;
    ARRAY(struct cali_operand) operands;
    ARRAY(uint32_t) members;
};

void cali_actions_free(struct cali_actions *actions);

/* Whether a record has a time of its own, is a GPU activity, or is a row of a profile. */
enum cali_form { CALI_EVENT, CALI_GPU_WORK, CALI_ROW };

enum cali_form cali_form_of(const struct cali_snapshot *snapshot);

/* Returns whether the spill keeps an immediate value. */
bool cali_is_operand(const struct cali_attribute *attribute, enum cali_form form);

/* Makes the actions of one file, once it has been read. Set the first group of members, and zero the rest. */
struct cali_translator {
    struct import *import;
    const struct cali_document *document;
    bool has_events, has_activities;
    struct interner *devices;

    struct cali_actions actions;
    struct map regions, communicators; /* by node: a region, and the first action on a communicator */
    uint32_t world_size;               /* 0 until a record tells it */
};

void cali_translate(struct cali_translator *translator, const struct cali_snapshot *snapshot);
void cali_translator_free(struct cali_translator *translator);

/* Returns the first operand with a role, or NULL. */
static inline const struct cali_operand *cali_operand(const struct cali_actions *actions,
                                                      const struct cali_action *action, enum cali_role role)
{
    for (uint32_t i = 0; i < action->operand_count; i++)
        if (actions->operands.items[action->first_operand + i].role == role)
            return &actions->operands.items[action->first_operand + i];
    return NULL;
}

/* Returns that operand's value as an integer, or EVT_UNKNOWN if there is none. */
static inline int64_t cali_integer(const struct cali_actions *actions, const struct cali_action *action,
                                   enum cali_role role)
{
    const struct cali_operand *operand = cali_operand(actions, action, role);
    return operand && operand->value.type != EVT_REAL ? operand->value.bits : EVT_UNKNOWN;
}

#endif
