/* Reads the packets of one file and unpacks them. Each comes with the state of its sequence, and with its
 * time on the trace's clock. */
#ifndef EVT_FORMATS_PERFETTO_PACKETS_H
#define EVT_FORMATS_PERFETTO_PACKETS_H

#include "formats/common/detect/format.h"
#include "formats/perfetto/clocks.h"

#define NO_TIME INT64_MIN

/* A text that a sequence has given a number. */
struct interned_text {
    const char *text;
    size_t size;
    /* The code that uses the text notes here what it stands for, and in which context. A context of 0 means
     * that nothing is noted. */
    uint32_t context, meaning, detail;
};

/* One writer's packets. All of its state is forgotten when the writer says so. */
struct sequence {
    uint64_t clearing; /* gets a new number each time that this happens */
    bool is_whole;     /* no packet that defines some of the state is missing */
    uint32_t clock;    /* 0 for the trace's */
    uint64_t track;
    struct numbers extra_tracks, extra_real_tracks;
    struct map interned; /* by table and number */
    ARRAY(struct interned_text) texts;
    struct arena arena;
};

/* A packet is valid until the next one is read. */
struct packet {
    struct sequence *sequence;
    struct message event;      /* `at` is NULL if it has none */
    struct message own_record; /* likewise */
    int64_t time;              /* of the event, or NO_TIME */
    struct message rest;       /* the whole packet if it holds more than an event; else empty */
};

/* Set `input`, and zero the rest. */
struct packets {
    struct input *input;
    uint64_t offset; /* of the packet at hand, or of the compressed one that holds it */
    bool is_damaged;
    struct bytes unpacked;
    struct message unread; /* the part of `unpacked` that is still to be read */
    struct map sequence_numbers;
    ARRAY(struct sequence) sequences;
    uint64_t clearings;
    struct clocks clocks;
    /* What the previous packet used, which the next one nearly always uses too. Either pointer may be NULL.
     */
    struct {
        uint32_t sequence_id, clock_id;
        struct sequence *sequence;
        struct clock *clock;
    } recent;
    uint64_t losses, orphans, stray_zeros;
};

enum recognition packets_probe(const struct candidate *candidate);

/* Reads the next packet. It also fails if the previous packet has turned out to be damaged. */
enum step packets_next(struct packets *packets, struct packet *packet, struct fault *fault);

/* Sets a fault that names the file and the place of the current packet. Always returns false. */
bool packets_fail(const struct packets *packets, const char *cause, struct fault *fault);

/* Notes what was lost or guessed, and closes the input. */
void packets_close(struct packets *packets, struct import *import);

static inline uint64_t interned_key(uint64_t table, uint64_t iid)
{
    enum { TABLE_FACTOR = 0x27d4eb2f };
    return iid + (table * TABLE_FACTOR << 30);
}

/* Returns NULL if the sequence has no such text. */
static inline struct interned_text *sequence_find(const struct sequence *sequence, unsigned table,
                                                  uint64_t iid)
{
    uint32_t index = map_get(&sequence->interned, interned_key(table, iid));
    return index == MAP_ABSENT ? NULL : &sequence->texts.items[index];
}

#endif
