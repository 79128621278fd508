/* Joins intervals that come as two events, a begin and an end, in any order and in bounded memory. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_BEGIN_END_H
#define EVT_FORMATS_COMMON_TIMELINE_BEGIN_END_H

#include "formats/common/timeline/timeline.h"

/* A begin or an end. An end closes the innermost open begin of its name, or nothing if there is none. */
struct boundary {
    /* Boundaries with the same number nest. Number threads down from -1; any other stack is not negative. */
    int64_t stack;
    int64_t time;
    /* Any number that stands for the name. An end with 0 closes the innermost begin, whatever its name. */
    uint64_t name;
    uint32_t slot;
    uint32_t region; /* EVT_NONE for an end */
};

struct attribute {
    uint32_t name;
    struct evt_value value; /* for a text, `bits` is its size */
    const char *text;
};

/* A link or a counter's value that goes with an interval, as timeline_attach takes it. */
struct attachment {
    uint16_t side; /* enum timeline_side */
    uint16_t kind; /* EVT_LINK or EVT_COUNTER */
    uint32_t subject;
    union {
        struct evt_link link;
        struct evt_value value;
    };
};

/* What a begin or an end carries. All of it is borrowed. */
struct belongings {
    const struct attribute *attributes;
    size_t attribute_count;
    const struct attachment *attachments;
    size_t attachment_count;
};

struct boundaries;

struct boundaries *boundaries_new(void);

/* It accepts NULL too. */
void boundaries_free(struct boundaries *boundaries);

/* Lets a reader stop early: returns false once a scratch file has failed. */
bool boundaries_ok(const struct boundaries *boundaries, struct fault *fault);

void boundaries_add(struct boundaries *boundaries, const struct boundary *boundary,
                    const struct belongings *belongings);

/* Adds the intervals to the timeline, with the belongings of their begins and ends, and counts the ends left
 * over. */
bool boundaries_join(struct boundaries *boundaries, struct timeline *timeline, uint64_t *lone_ends,
                     struct fault *fault);

/* Gives an attribute to what the timeline was given last. */
static inline void timeline_attribute(struct timeline *timeline, const struct attribute *attribute)
{
    if (evt_is_number(attribute->value))
        timeline_number(timeline, attribute->name, attribute->value);
    else
        timeline_text(timeline, attribute->name, (enum evt_value_type)attribute->value.type, attribute->text,
                      (size_t)attribute->value.bits);
}

/* Does the same for the record that a track was given last. */
static inline void track_attribute(struct evt_track *track, const struct attribute *attribute)
{
    if (evt_is_number(attribute->value))
        evt_add_number(track, attribute->name, attribute->value);
    else
        evt_add_text(track, attribute->name, (enum evt_value_type)attribute->value.type, attribute->text,
                     (size_t)attribute->value.bits);
}

/* Attaches a record to what the timeline was given last. */
static inline void timeline_attachment(struct timeline *timeline, const struct attachment *attachment)
{
    union evt_fields *fields =
        timeline_attach(timeline, attachment->side, attachment->kind, attachment->subject);
    if (attachment->kind == EVT_LINK)
        fields->link = attachment->link;
    else
        fields->value = attachment->value;
}

#endif
