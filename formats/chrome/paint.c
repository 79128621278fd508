#include "formats/chrome/paint.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text/text.h"
#include "formats/chrome/dialect.h"
#include "formats/common/viewer/labels.h"

/* Room for an event's fixed words and its two times. */
enum { EVENT_ROOM = 128 + CANVAS_THREAD_SIZE, NANOSECONDS_PER_MICROSECOND = 1000 };

/* Phrases are copied in pieces of one size, so that the processor need not predict the length of each name.
 */
enum { PHRASE_PIECE = 64, CACHED_PHRASES = 256 << 10 };

static const struct phrase no_name;

#define PUT_LITERAL(to, literal) ((char *)mempcpy(to, literal, sizeof(literal) - 1))

static struct output *start_phrase(struct canvas *canvas)
{
    canvas->scratch.descriptor = -1;
    canvas->scratch.buffer.count = 0;
    return &canvas->scratch;
}

static struct phrase end_phrase(struct canvas *canvas)
{
    const struct bytes *text = &canvas->scratch.buffer;
    struct phrase phrase = {canvas->phrases.count, text->count};
    bytes_add(&canvas->phrases, text->items, text->count);
    bytes_room(&canvas->phrases, PHRASE_PIECE);
    return phrase;
}

/* Needs room for one piece more than the phrase. */
static inline char *put_phrase(char *to, const struct canvas *canvas, struct phrase phrase)
{
    for (size_t done = 0; done < phrase.size; done += PHRASE_PIECE)
        memcpy(to + done, canvas->phrases.items + phrase.start + done, PHRASE_PIECE);
    return to + phrase.size;
}

static bool has_namesakes(struct canvas *canvas, const struct evt_region *region)
{
    const struct evt_trace *trace = canvas->viewer->trace;
    if (!canvas->namesakes.count)
        for (size_t i = 0; i < trace->regions.count; i++)
            ++*array_at(&canvas->namesakes, trace->regions.items[i].row);
    return *array_at(&canvas->namesakes, region->row) != 1;
}

static struct phrase make_region_phrase(struct canvas *canvas, uint32_t id)
{
    const struct evt_region *region = &canvas->viewer->trace->regions.items[id];
    struct output *phrase = start_phrase(canvas);
    output_text(phrase, ",\"name\":");
    text_write_json(phrase, region->name);
    if (*label_category(region)) {
        output_text(phrase, ",\"cat\":");
        text_write_json(phrase, label_category(region));
    }
    if (has_namesakes(canvas, region))
        output_printf(phrase, ",\"subject\":%" PRIu32, id);
    return end_phrase(canvas);
}

static inline void define(struct canvas *canvas, enum evt_table table, uint32_t id)
{
    if (UNLIKELY(!definition_set_has(canvas->written, table, id)))
        definitions_write(canvas->output, canvas->viewer->trace, canvas->written, table, id);
}

static inline struct phrase region_phrase(struct canvas *canvas, uint32_t id)
{
    define(canvas, EVT_REGIONS, id);
    struct phrase *phrase = array_at(&canvas->regions, id);
    if (UNLIKELY(!phrase->size))
        *phrase = make_region_phrase(canvas, id);
    return *phrase;
}

static struct phrase key_phrase(struct canvas *canvas, uint32_t id)
{
    struct phrase *phrase = array_at(&canvas->names, id);
    if (UNLIKELY(!phrase->size)) {
        text_write_json(start_phrase(canvas), canvas->viewer->trace->names.items[id]);
        output_char(&canvas->scratch, ':');
        *phrase = end_phrase(canvas);
    }
    return *phrase;
}

static struct phrase counter_phrase(struct canvas *canvas, uint32_t id)
{
    struct phrase *phrase = array_at(&canvas->counters, id);
    if (UNLIKELY(!phrase->size)) {
        char *label = label_counter(&canvas->viewer->trace->counters.items[id]);
        output_text(start_phrase(canvas), ",\"name\":");
        text_write_json(&canvas->scratch, label);
        output_printf(&canvas->scratch, ",\"subject\":%" PRIu32, id);
        free(label);
        *phrase = end_phrase(canvas);
    }
    return *phrase;
}

#define TEN_AFTER(head)                                                                                      \
    head "0", head "1", head "2", head "3", head "4", head "5", head "6", head "7", head "8", head "9"
#define HUNDRED_AFTER(head)                                                                                  \
    TEN_AFTER(head "0"), TEN_AFTER(head "1"), TEN_AFTER(head "2"), TEN_AFTER(head "3"), TEN_AFTER(head "4"), \
        TEN_AFTER(head "5"), TEN_AFTER(head "6"), TEN_AFTER(head "7"), TEN_AFTER(head "8"),                  \
        TEN_AFTER(head "9")

static const char three_digits[1000][4] = {
    HUNDRED_AFTER("0"), HUNDRED_AFTER("1"), HUNDRED_AFTER("2"), HUNDRED_AFTER("3"), HUNDRED_AFTER("4"),
    HUNDRED_AFTER("5"), HUNDRED_AFTER("6"), HUNDRED_AFTER("7"), HUNDRED_AFTER("8"), HUNDRED_AFTER("9")};

static inline char *put_milliseconds(char *to, struct milliseconds *last, uint64_t value)
{
    if (UNLIKELY(value != last->value)) {
        last->value = value;
        last->size = value ? (size_t)(text_put_integer(last->digits, (int64_t)value) - last->digits) : 0;
    }
    memcpy(to, last->digits, sizeof last->digits);
    return to + last->size;
}

/* Perfetto multiplies the double by 1000 and cuts the fraction off, which loses a nanosecond now and then. */
static inline bool falls_short_as_double(int64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS_PER_MICROSECOND * NANOSECONDS_PER_MICROSECOND <
           (double)nanoseconds;
}

/* Where that would happen, a tenth of a nanosecond is added; readers that round take it off again. */
static ALWAYS_INLINE char *put_microseconds(char *to, struct milliseconds *last, int64_t nanoseconds)
{
    uint64_t whole = (uint64_t)nanoseconds / 1000;
    uint64_t fraction = (uint64_t)nanoseconds % 1000;
    unsigned leading_zeros = (unsigned)(whole < 100) + (unsigned)(whole < 10);
    to = put_milliseconds(to, last, whole / 1000);
    store_le32(to, load_le32(three_digits[whole % 1000]) >> 8 * leading_zeros);
    to += 3 - leading_zeros;
    if (!fraction)
        return to;
    to[0] = '.';
    memcpy(to + 1, three_digits[fraction], sizeof *three_digits);
    to[4] = '1';
    return to + 4 + falls_short_as_double(nanoseconds);
}

/* Puts an event up to and including its time. Returns the position after it, where there is room for a
 * duration. */
static ALWAYS_INLINE char *put_start(struct canvas *canvas, char phase, struct phrase name, int64_t time)
{
    char *to =
        PUT_LITERAL(output_room(canvas->output, EVENT_ROOM + name.size + PHRASE_PIECE), ",\n{\"ph\":\"");
    *to++ = phase;
    *to++ = '"';
    to = put_phrase(to, canvas, name);
    memcpy(to, canvas->thread, sizeof canvas->thread);
    return put_microseconds(to + canvas->thread_size, &canvas->of_time, time - canvas->viewer->zero);
}

static void start_event(struct canvas *canvas, char phase, struct phrase name, int64_t time)
{
    output_end_at(canvas->output, put_start(canvas, phase, name, time));
}

static bool is_finite(struct evt_value value)
{
    return value.type != EVT_REAL || isfinite(real_of_bits(value.bits));
}

static void write_number(struct output *output, struct evt_value value)
{
    if (value.type == EVT_INTEGER) {
        text_write_integer(output, value.bits);
    } else if (value.type == EVT_UNSIGNED) {
        output_printf(output, "%" PRIu64, (uint64_t)value.bits);
    } else if (!is_finite(value)) {
        output_printf(output, "\"%g\"", real_of_bits(value.bits));
    } else {
        struct number_text real = text_real(real_of_bits(value.bits));
        output_text(output, real.text);
        output_text(output, strpbrk(real.text, ".e") ? "" : ".0"); /* so that it reads back as a real */
    }
}

/* A text that the stream marks as JSON is checked before it goes into the document as it is. */
static bool is_strict_json(struct canvas *canvas, const char *text)
{
    struct bytes *copy = &start_phrase(canvas)->buffer;
    bytes_add(copy, text, strlen(text));
    memset(bytes_room(copy, JSON_PADDING), 0, JSON_PADDING);
    struct json_value value;
    const char *end = json_read(&canvas->lexer, (char *)copy->items, &value);
    return end == (char *)copy->items + copy->count && value.kind == JSON_VERBATIM;
}

static void write_value(struct canvas *canvas, const struct evt_block *block, struct evt_value value)
{
    if (evt_is_number(value))
        write_number(canvas->output, value);
    else if (value.type == EVT_JSON && is_strict_json(canvas, evt_text(block, value)))
        text_write(canvas->output, evt_text(block, value), TEXT_UTF8);
    else
        text_write_json(canvas->output, evt_text(block, value));
}

static void write_activity(struct canvas *canvas, const struct evt_block *block,
                           const struct viewer_call *call)
{
    struct output *output = canvas->output;
    struct label_field fields[LABEL_MAX_FIELDS];
    size_t count = label_activity(canvas->viewer->trace, block, call, fields);
    output_text(output, "\"" DIALECT_PREFIX);
    output_text(output, evt_kinds[call->activity->kind].name);
    output_text(output, "\":{");
    for (size_t i = 0; i < count; i++) {
        output_text(output, i ? ",\"" : "\"");
        output_text(output, label_field_name(call->activity->kind, fields[i].key));
        output_text(output, "\":");
        if (fields[i].text)
            text_write_json(output, fields[i].text);
        else
            text_write_integer(output, fields[i].number);
    }
    output_char(output, '}');
}

/* Writes the record's attributes, and then the activity of `call`, which may be NULL. */
static void write_args(struct canvas *canvas, const struct evt_block *block, const struct evt_record *record,
                       const struct viewer_call *call)
{
    const struct evt_record *end = block->records.items + block->records.count;
    output_text(canvas->output, ",\"args\":{");
    for (record++; record < end && record->kind == EVT_ATTRIBUTE; record++) {
        struct phrase key = key_phrase(canvas, record->subject);
        output_write(canvas->output, canvas->phrases.items + key.start, key.size);
        write_value(canvas, block, evt_fields(block, record)->value);
        if (call || evt_has_attributes(block, record))
            output_char(canvas->output, ',');
    }
    if (call)
        write_activity(canvas, block, call);
    output_char(canvas->output, '}');
}

static inline void end_event(struct canvas *canvas, const struct evt_block *block,
                             const struct evt_record *record, const struct viewer_call *call)
{
    bool has_activity = call && call->activity;
    if (has_activity || evt_has_attributes(block, record))
        write_args(canvas, block, record, has_activity ? call : NULL);
    output_char(canvas->output, '}');
}

static void write_fields(struct output *output, const struct evt_block *block,
                         const struct evt_record *record)
{
    if (!evt_has_fields(record->kind))
        return;
    const int64_t *fields = evt_fields(block, record)->all;
    size_t count = evt_kinds[record->kind].field_count;
    while (count && !fields[count - 1])
        count--;
    output_text(output, ",\"fields\":\"");
    for (size_t i = 0; i < count; i++) {
        if (i)
            output_char(output, ' ');
        text_write_integer(output, fields[i]);
    }
    output_char(output, '"');
}

static void paint_whole_call(void *context, const struct evt_block *block, const struct viewer_call *call,
                             int64_t end)
{
    struct canvas *canvas = context;
    const struct evt_record *opener = call->opener;
    char *to = put_start(canvas, 'X', region_phrase(canvas, opener->subject), opener->time);
    output_end_at(canvas->output,
                  put_microseconds(PUT_LITERAL(to, ",\"dur\":"), &canvas->of_duration, end - opener->time));
    end_event(canvas, block, opener, call);
}

static void paint_open_call(void *context, const struct evt_block *block, const struct viewer_call *call)
{
    struct canvas *canvas = context;
    start_event(canvas, 'B', region_phrase(canvas, call->opener->subject), call->opener->time);
    write_fields(canvas->output, block, call->opener);
    end_event(canvas, block, call->opener, call);
}

static void paint_close_call(void *context, const struct evt_block *block, const struct evt_record *closer)
{
    struct canvas *canvas = context;
    start_event(canvas, 'E', no_name, closer->time);
    write_fields(canvas->output, block, closer);
    int64_t remaining = evt_remaining(block, closer);
    if (remaining && !evt_has_attributes(block, closer))
        output_printf(canvas->output, ",\"args\":{\"" DIALECT_PREFIX "ends_later_ns\":%" PRId64 "}",
                      remaining);
    end_event(canvas, block, closer, NULL);
}

static void paint_counter(struct canvas *canvas, const struct evt_block *block,
                          const struct evt_record *record)
{
    start_event(canvas, 'C', counter_phrase(canvas, record->subject), record->time);
    output_text(canvas->output, ",\"args\":{\"");
    output_text(canvas->output, canvas->counter_key ? canvas->counter_key : "value");
    output_text(canvas->output, "\":");
    write_number(canvas->output, evt_fields(block, record)->value);
    output_text(canvas->output, "}}");
}

/* Writes a record that the format has no picture for, as an event that viewers pass over. */
static void paint_hidden(struct canvas *canvas, const struct evt_block *block,
                         const struct evt_record *record)
{
    struct output *output = canvas->output;
    start_event(canvas, 'M', no_name, record->time);
    output_text(output, ",\"name\":\"");
    output_text(output, evt_kinds[record->kind].name);
    output_char(output, '"');
    if (record->subject != EVT_NONE) {
        output_text(output, ",\"subject\":");
        text_write_integer(output, record->subject);
    }
    write_fields(output, block, record);
    end_event(canvas, block, record, NULL);
}

static void paint_point(void *context, const struct evt_block *block, const struct evt_record *record)
{
    struct canvas *canvas = context;
    if (record->subject != EVT_NONE)
        define(canvas, evt_kinds[record->kind].table, record->subject);
    if (record->kind == EVT_INSTANT) {
        start_event(canvas, 'i', region_phrase(canvas, record->subject), record->time);
        output_text(canvas->output, ",\"s\":\"t\"");
        end_event(canvas, block, record, NULL);
    } else if (record->kind == EVT_COUNTER && is_finite(evt_fields(block, record)->value)) {
        paint_counter(canvas, block, record);
    } else {
        paint_hidden(canvas, block, record);
    }
}

static void paint_arrow(void *context, const struct arrow_tip *tip, const char *name)
{
    struct canvas *canvas = context;
    struct output *output = canvas->output;
    start_event(canvas, tip->is_head ? 'f' : 's', no_name, tip->time);
    output_text(output, ",\"cat\":\"arrow\",\"name\":");
    text_write_json(output, name);
    output_text(output, ",\"id\":");
    text_write_integer(output, (int64_t)tip->id);
    output_text(output, tip->is_head ? ",\"bp\":\"e\"}" : "}");
}

struct painter canvas_painter(bool (*select)(void *, size_t, const struct evt_block *, struct fault *))
{
    return (struct painter){paint_whole_call, paint_open_call, paint_close_call,
                            paint_point,      paint_arrow,     select};
}

/* Where the phrases outgrow the cache, fetching a block's all at once is much faster than waiting for each.
 */
static void fetch_phrases(const struct canvas *canvas, const struct evt_block *block)
{
    for (size_t i = 0; canvas->phrases.count > CACHED_PHRASES && i < block->records.count; i++) {
        uint32_t subject = block->records.items[i].subject;
        if (subject < canvas->regions.count)
            __builtin_prefetch(canvas->phrases.items + canvas->regions.items[subject].start);
    }
}

void canvas_select(struct canvas *canvas, const struct evt_block *block)
{
    uint32_t location = block->location;
    fetch_phrases(canvas, block);
    struct viewer_track track = canvas->viewer->tracks[location];
    canvas->thread_size =
        (size_t)snprintf(canvas->thread, sizeof canvas->thread,
                         ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":", track.pid, track.tid);
    free(canvas->counter_key);
    canvas->counter_key = label_counter_owner(&canvas->viewer->trace->locations.items[location]);
}

/* Takes over the label. */
static void write_label(struct output *output, const char *what, struct viewer_track track, char *label)
{
    output_printf(
        output,
        ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"args\":{\"name\":", what,
        track.pid, track.tid);
    text_write_json(output, label);
    output_text(output, "}}");
    free(label);
}

void canvas_write_head(struct canvas *canvas)
{
    const struct viewer *viewer = canvas->viewer;
    output_text(canvas->output, "{\"traceEvents\":[\n");
    definitions_write_head(canvas->output, viewer->trace, viewer->zero);
    uint32_t pid = 0;
    for (size_t i = 0; i < viewer->track_count; i++) {
        const struct evt_location *location = &viewer->trace->locations.items[viewer->sorted_locations[i]];
        struct viewer_track track = viewer->tracks[viewer->sorted_locations[i]];
        if (track.pid != pid)
            write_label(canvas->output, "process_name", track, label_process(location));
        pid = track.pid;
        write_label(canvas->output, "thread_name", track, label_track(location));
        definitions_write_location(canvas->output, location, track.tid, viewer->tracks[location->base].tid);
    }
}

void canvas_write_tail(struct canvas *canvas)
{
    output_text(canvas->output, "\n],\"displayTimeUnit\":\"ns\"}\n");
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->counter_key);
    array_free(&canvas->regions);
    array_free(&canvas->names);
    array_free(&canvas->counters);
    array_free(&canvas->namesakes);
    output_discard(&canvas->scratch);
    array_free(&canvas->phrases);
    json_lexer_free(&canvas->lexer);
}
