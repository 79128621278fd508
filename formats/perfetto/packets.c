#include "formats/perfetto/packets.h"

#include "formats/common/input/decompress.h"
#include "formats/perfetto/schema.h"

enum { PACKETS_TO_PROBE = 16, FIRST_PRINTABLE = '\t' };

/* The fields that say how to read the rest of a packet. Fields come in any order, so these are gathered
 * first. */
struct header {
    uint64_t timestamp;
    uint32_t sequence, clock, flags;
    bool has_timestamp, follows_loss, holds_more;
};

/* The last field may be cut off by the end of what a probe sees. */
static bool has_telling_field(struct message packet)
{
    for (bool goes_on = true; goes_on;) {
        struct field field = {0};
        goes_on = message_next(&packet, &field);
        if (field.tag == NUMBER_TAG(PACKET_SEQUENCE) || field.tag == SIZED_TAG(PACKET_TRACK_EVENT) ||
            field.tag == SIZED_TAG(PACKET_TRACK_DESCRIPTOR) ||
            field.tag == SIZED_TAG(PACKET_COMPRESSED_PACKETS) || field.tag == SIZED_TAG(PACKET_ZSTD_PACKETS))
            return true;
    }
    return false;
}

/* The format has no signature. Other protocol buffers begin in the same way but have other fields. A text can
 * begin in the same way too, with a line end, but it has no control bytes. */
enum recognition packets_probe(const struct candidate *candidate)
{
    struct cursor head = cursor_over(candidate->head, candidate->head_size);
    bool is_binary = false, is_damaged = false;
    for (size_t count = 0; count < PACKETS_TO_PROBE && !is_damaged; count++) {
        if (cursor_varint(&head) != SIZED_TAG(TRACE_PACKET))
            break;
        size_t size = cursor_varint(&head);
        struct cursor packet = cursor_take(&head, min_size(size, cursor_left(&head)));
        for (const uint8_t *at = (const uint8_t *)candidate->head; !is_binary && at < head.end; at++)
            is_binary = *at < FIRST_PRINTABLE;
        if (is_binary && has_telling_field((struct message){packet.at, packet.end, &is_damaged}))
            return HOLDS_TRACE;
    }
    return NOT_RECOGNISED;
}

bool packets_fail(const struct packets *packets, const char *cause, struct fault *fault)
{
    return fail_at_byte(fault, packets->input->name, packets->offset, "%s", cause);
}

static enum step refuse(const struct packets *packets, const char *cause, struct fault *fault)
{
    packets_fail(packets, cause, fault);
    return STEP_FAILED;
}

/* Omnitrace leaves a single zero byte between two packets. */
static enum step next_stored(struct packets *packets, struct message *packet, struct fault *fault)
{
    struct input *input = packets->input;
    if (input->end - input->at <= PROTOBUF_FIELD_ROOM &&
        input_need(input, PROTOBUF_FIELD_ROOM, fault) == STEP_FAILED)
        return STEP_FAILED;
    if (input->at == input->end)
        return STEP_END;
    if (UNLIKELY(input->at[0] == 0 && input->at[1] == SIZED_TAG(TRACE_PACKET))) {
        input->at++;
        packets->stray_zeros++;
    }
    packets->offset = input_offset(input, input->at);
    if (*input->at != SIZED_TAG(TRACE_PACKET))
        return refuse(packets, "no packet begins here, so the file is damaged", fault);
    struct cursor frame = {(uint8_t *)input->at + 1, (uint8_t *)input->end};
    uint64_t size = cursor_varint(&frame);
    if (size > INPUT_MAX_WINDOW)
        return refuse(packets, "a packet is longer than 256 MiB, so the file may be damaged", fault);
    input->at = (char *)frame.at;
    enum step step = size <= cursor_left(&frame) ? STEP_ITEM : input_need(input, size, fault);
    if (step != STEP_ITEM || frame.overrun)
        return refuse(packets, "the file ends inside this packet", fault);
    *packet = (struct message){(uint8_t *)input->at, (uint8_t *)input->at + size, &packets->is_damaged};
    input->at += size;
    return STEP_ITEM;
}

static bool unpack(struct packets *packets, struct field field, struct fault *fault)
{
    enum compression compression =
        field.tag == SIZED_TAG(PACKET_ZSTD_PACKETS) ? COMPRESSION_ZSTD : COMPRESSION_ZLIB;
    struct bytes *to = &packets->unpacked;
    if (!decompress_whole(compression, (struct cursor){field.content.at, field.content.end}, INPUT_MAX_WINDOW,
                          to))
        return packets_fail(packets,
                            to->count > INPUT_MAX_WINDOW ? "a compressed packet holds more than 256 MiB"
                                                         : "a compressed packet is damaged",
                            fault);
    packets->unread = (struct message){to->items, to->items + to->count, &packets->is_damaged};
    return true;
}

static void sequence_free(struct sequence *sequence)
{
    array_free(&sequence->extra_tracks);
    array_free(&sequence->extra_real_tracks);
    map_free(&sequence->interned);
    array_free(&sequence->texts);
    arena_free(&sequence->arena);
}

static void intern(struct sequence *sequence, unsigned table, struct message entry)
{
    uint64_t iid = message_find(entry, NUMBER_TAG(INTERNED_IID)).number;
    struct message text = message_find(entry, SIZED_TAG(INTERNED_TEXT)).content;
    size_t size = message_size(text);
    const struct interned_text *known = sequence_find(sequence, table, iid);
    if (known && known->size == size && (!size || memcmp(known->text, text.at, size) == 0))
        return;
    map_put(&sequence->interned, interned_key(table, iid), (uint32_t)sequence->texts.count);
    *array_push(&sequence->texts) = (struct interned_text){message_text(text, &sequence->arena), size};
}

static void read_interned(struct sequence *sequence, struct message tables)
{
    for (struct field field; message_next(&tables, &field);) {
        uint64_t table = field.tag >> WIRE_BITS;
        if (table <= INTERNED_ANNOTATION_NAMES || table == INTERNED_ANNOTATION_TEXTS)
            intern(sequence, (unsigned)table, field.content);
    }
}

static void read_defaults(struct sequence *sequence, struct message defaults)
{
    struct message events = message_find(defaults, SIZED_TAG(DEFAULTS_OF_EVENTS)).content;
    sequence->clock = (uint32_t)message_find(defaults, NUMBER_TAG(DEFAULTS_CLOCK)).number;
    sequence->track = message_find(events, NUMBER_TAG(DEFAULTS_TRACK_UUID)).number;
    sequence->extra_tracks.count = sequence->extra_real_tracks.count = 0;
    for (struct field field; message_next(&events, &field);) {
        if (field.tag >> WIRE_BITS == EVENT_EXTRA_TRACK)
            numbers_add(&sequence->extra_tracks, field, WIRE_VARINT);
        else if (field.tag >> WIRE_BITS == EVENT_EXTRA_REAL_TRACK)
            numbers_add(&sequence->extra_real_tracks, field, WIRE_VARINT);
    }
}

static void read_state(struct packets *packets, struct sequence *sequence, uint32_t id, struct message packet)
{
    for (struct field field; message_next(&packet, &field);) {
        if (field.tag == SIZED_TAG(PACKET_INTERNED_DATA))
            read_interned(sequence, field.content);
        else if (field.tag == SIZED_TAG(PACKET_DEFAULTS))
            read_defaults(sequence, field.content);
        else if (field.tag == SIZED_TAG(PACKET_CLOCK_SNAPSHOT))
            clocks_read_snapshot(&packets->clocks, id, field.content);
    }
}

/* A sequence's first packet says that earlier ones were lost, although there were none. */
static struct sequence *find_sequence(struct packets *packets, const struct header *header)
{
    size_t known = packets->sequences.count;
    if (UNLIKELY(!packets->recent.sequence || packets->recent.sequence_id != header->sequence)) {
        uint32_t number = map_number(&packets->sequence_numbers, header->sequence);
        packets->recent.sequence = array_at(&packets->sequences, number);
        packets->recent.sequence_id = header->sequence;
        packets->recent.clock = NULL;
    }
    struct sequence *sequence = packets->recent.sequence;
    packets->losses += header->follows_loss && known == packets->sequences.count;
    sequence->is_whole &= !header->follows_loss;
    if (UNLIKELY(header->flags & SEQUENCE_STARTS_ANEW)) {
        sequence_free(sequence);
        *sequence = (struct sequence){.clearing = ++packets->clearings, .is_whole = true};
    }
    return sequence;
}

static inline struct header read_header(struct message fields, struct packet *packet,
                                        struct field *compressed)
{
    struct header header = {0};
    for (struct field field; message_next(&fields, &field);) {
        switch (field.tag) {
        case NUMBER_TAG(PACKET_TIMESTAMP):
            header.timestamp = field.number;
            header.has_timestamp = true;
            break;
        case NUMBER_TAG(PACKET_SEQUENCE):
            header.sequence = (uint32_t)field.number;
            break;
        case SIZED_TAG(PACKET_TRACK_EVENT):
        case SIZED_TAG(PACKET_OWN_EVENT):
            packet->event = field.content;
            break;
        case SIZED_TAG(PACKET_OWN_RECORD):
            packet->own_record = field.content;
            break;
        case NUMBER_TAG(PACKET_CLOCK):
            header.clock = (uint32_t)field.number;
            break;
        case NUMBER_TAG(PACKET_SEQUENCE_FLAGS):
            header.flags |= (uint32_t)field.number;
            break;
        case NUMBER_TAG(PACKET_STATE_CLEARED):
            header.flags |= field.number ? SEQUENCE_STARTS_ANEW : 0;
            break;
        case NUMBER_TAG(PACKET_PREVIOUS_DROPPED):
            header.follows_loss = field.number;
            break;
        case SIZED_TAG(PACKET_COMPRESSED_PACKETS):
        case SIZED_TAG(PACKET_ZSTD_PACKETS):
            *compressed = field;
            break;
        default:
            header.holds_more |= message_size(field.content) || field.tag >> WIRE_BITS >= PACKET_OWN_MARK;
        }
    }
    return header;
}

static inline bool interpret(struct packets *packets, struct message fields, const struct header *header,
                             struct packet *packet, struct fault *fault)
{
    struct sequence *sequence = packet->sequence = find_sequence(packets, header);
    packet->rest = header->holds_more ? fields : (struct message){0};
    packet->time = NO_TIME;
    if (UNLIKELY(header->flags & SEQUENCE_NEEDS_STATE && !sequence->is_whole)) {
        packets->orphans += packet->event.at != NULL;
        packet->event.at = NULL;
        return true;
    }
    if (UNLIKELY(header->holds_more)) {
        read_state(packets, sequence, header->sequence, fields);
        packets->recent.clock = NULL; /* a snapshot may have moved the clocks in memory */
    }
    if (!header->has_timestamp)
        return true;
    uint32_t clock_id = header->clock ? header->clock : sequence->clock;
    if (UNLIKELY(!packets->recent.clock || packets->recent.clock_id != clock_id)) {
        packets->recent.clock = clocks_find(&packets->clocks, header->sequence, clock_id, packet->event.at);
        packets->recent.clock_id = clock_id;
    }
    struct clock *clock = packets->recent.clock;
    if (!clock)
        return true;
    packet->time = clock_read(clock, header->timestamp);
    return !packet->event.at || (packet->time > -EVT_TIME_LIMIT && packet->time < EVT_TIME_LIMIT) ||
           packets_fail(packets, "an event's time lies more than 146 years from its clock's start", fault);
}

enum step packets_next(struct packets *packets, struct packet *packet, struct fault *fault)
{
    while (!packets->is_damaged) {
        struct field frame = {SIZED_TAG(TRACE_PACKET)}, compressed = {0};
        bool is_stored = !message_size(packets->unread);
        enum step step = is_stored ? next_stored(packets, &frame.content, fault) : STEP_ITEM;
        if (step != STEP_ITEM)
            return step;
        if (!is_stored && (!message_next(&packets->unread, &frame) || frame.tag != SIZED_TAG(TRACE_PACKET)))
            break;
        packet->event.at = packet->own_record.at = NULL;
        struct header header = read_header(frame.content, packet, &compressed);
        if (packets->is_damaged || (compressed.tag && !is_stored))
            break;
        if (!compressed.tag)
            return interpret(packets, frame.content, &header, packet, fault) ? STEP_ITEM : STEP_FAILED;
        if (!unpack(packets, compressed, fault))
            return STEP_FAILED;
    }
    return refuse(packets, "a packet is damaged: its fields do not fit together", fault);
}

void packets_close(struct packets *packets, struct import *import)
{
    import_note(import, EVT_NONE, EVT_DROPPED, "runs of packets that the recorder had no room for",
                packets->losses);
    import_note(import, EVT_NONE, EVT_DROPPED, "events whose names and defaults were in lost packets",
                packets->orphans);
    import_note(import, EVT_NONE, EVT_REMARK, "zero bytes between packets", packets->stray_zeros);
    import_note(import, EVT_NONE, EVT_GUESSED, "offsets of clocks that no snapshot relates to the others",
                max_size(packets->clocks.unrelated, 1) - 1);
    for (size_t i = 0; i < packets->sequences.count; i++)
        sequence_free(&packets->sequences.items[i]);
    array_free(&packets->sequences);
    map_free(&packets->sequence_numbers);
    array_free(&packets->unpacked);
    clocks_free(&packets->clocks);
    input_close(packets->input);
}
