/* Reads pprof's profiles, as Go's runtime and many others write them. A file is one protocol buffer, in which
 * a sample lists the ids of its locations, a location those of its functions, and all texts are indexes into
 * one table. The parts come in any order, so the file is held in memory. */
#include "formats/common/detect/format.h"
#include "formats/common/protobuf/wire.h"
#include "formats/perf/samples.h"

enum {
    PROFILE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_TEXT,
    PROFILE_LAST_FIELD = 15
};
enum { PART_ID = 1, TYPE_NAME = 1, TYPE_UNIT = 2, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_FILE = 5, LOCATION_MAPPING = 2, LOCATION_LINE = 4, LINE_FUNCTION = 1, FUNCTION_NAME = 2 };
enum { DEEPEST_STACK = 1 << 16 };

struct profile {
    struct samples *samples;
    bool is_damaged;
    ARRAY(struct message) parts[PROFILE_TEXT + 1]; /* by field */
    struct map by_id[PROFILE_TEXT + 1];
    struct numbers locations, values,
        stack; /* These describe the current sample. The stack holds regions, the innermost first. */
};

static uint64_t number_in(struct message part, unsigned field)
{
    return message_find(part, NUMBER_TAG(field)).number;
}

/* A reference to something that the file lacks counts as damage, and gives an empty part. */
static struct message part_at(struct profile *profile, unsigned field, uint64_t index)
{
    profile->is_damaged |= index >= profile->parts[field].count;
    return index < profile->parts[field].count ? profile->parts[field].items[index] : (struct message){0};
}

static struct message part_with_id(struct profile *profile, unsigned field, uint64_t id)
{
    return part_at(profile, field, map_get(&profile->by_id[field], id));
}

static struct piece text_in(struct profile *profile, struct message part, unsigned field)
{
    struct message text = part_at(profile, PROFILE_TEXT, number_in(part, field));
    const char *start = text.at ? (const char *)text.at : "";
    return (struct piece){start, start + message_size(text)};
}

/* A location has a line for each function that was inlined there, and none if it has no symbol. */
static void add_frames(struct profile *profile, struct message location)
{
    uint64_t mapping = number_in(location, LOCATION_MAPPING);
    struct piece object =
        text_in(profile, mapping ? part_with_id(profile, PROFILE_MAPPING, mapping) : (struct message){0},
                MAPPING_FILE);
    struct perf_frame frame = {{object.start, object.start}, object};
    size_t depth = profile->stack.count;
    for (struct field field; message_next(&location, &field);) {
        if (field.tag != SIZED_TAG(LOCATION_LINE))
            continue;
        frame.symbol =
            text_in(profile, part_with_id(profile, PROFILE_FUNCTION, number_in(field.content, LINE_FUNCTION)),
                    FUNCTION_NAME);
        *array_push(&profile->stack) = samples_region(profile->samples, &frame);
    }
    if (profile->stack.count == depth)
        *array_push(&profile->stack) = samples_region(profile->samples, &frame);
}

static bool piece_is(struct piece piece, const char *text)
{
    return piece_size(piece) == strlen(text) && memcmp(piece.start, text, strlen(text)) == 0;
}

/* CPU time gets the name by which perf's samples are known to measure time. */
static struct piece event_of(struct profile *profile, struct message type)
{
    static const char clock[] = "cpu-clock";
    struct piece name = text_in(profile, type, TYPE_NAME);
    bool is_time = piece_is(name, "cpu") && piece_is(text_in(profile, type, TYPE_UNIT), "nanoseconds");
    return is_time ? (struct piece){clock, clock + strlen(clock)} : name;
}

/* Returns NULL, or what is wrong with the sample. */
static const char *add_sample(struct profile *profile, struct message sample)
{
    profile->locations.count = profile->values.count = profile->stack.count = 0;
    for (struct field field; message_next(&sample, &field);)
        if (field.tag >> WIRE_BITS <= SAMPLE_VALUES)
            numbers_add(field.tag >> WIRE_BITS == SAMPLE_VALUES ? &profile->values : &profile->locations,
                        field, WIRE_VARINT);
    for (size_t i = 0; i < profile->locations.count && profile->stack.count <= DEEPEST_STACK; i++)
        add_frames(profile, part_with_id(profile, PROFILE_LOCATION, profile->locations.items[i]));
    if (!profile->stack.count)
        add_frames(profile, (struct message){0});
    if (profile->stack.count > DEEPEST_STACK)
        return "a stack has more than 65,536 frames";
    uint32_t path = EVT_NONE;
    for (size_t i = profile->stack.count; i-- > 0;)
        path = samples_path(profile->samples, path, (uint32_t)profile->stack.items[i]);
    for (size_t i = 0; i < profile->values.count; i++) {
        struct piece event = event_of(profile, part_at(profile, PROFILE_TYPE, i));
        int64_t value = (int64_t)profile->values.items[i];
        if (value < 0)
            return "a value is negative, as in a difference of profiles; read the two, and compare them with "
                   "evt-diff";
        struct perf_heading heading = perf_bare_heading(event, value);
        samples_add(profile->samples, &heading, path);
    }
    return profile->is_damaged || profile->values.count != profile->parts[PROFILE_TYPE].count
               ? "a sample is damaged, or refers to something that the file lacks; it may be cut short"
               : NULL;
}

static bool read_profile(struct profile *profile, const struct input *input, struct fault *fault)
{
    struct message rest = {(uint8_t *)input->at, (uint8_t *)input->end, &profile->is_damaged};
    for (struct field field; message_size(rest);) {
        const char *start = (const char *)rest.at;
        uint64_t kind = message_next(&rest, &field) ? field.tag >> WIRE_BITS : 0;
        if (kind >= PROFILE_MAPPING && kind <= PROFILE_FUNCTION)
            map_put(&profile->by_id[kind], number_in(field.content, PART_ID),
                    (uint32_t)profile->parts[kind].count);
        if (profile->is_damaged)
            return fail_at_byte(fault, input->name, input_offset(input, start),
                                "a field is damaged or cut short");
        if (kind <= PROFILE_TEXT)
            *array_push(&profile->parts[kind]) = field.content;
    }
    for (size_t i = 0; i < profile->parts[PROFILE_SAMPLE].count; i++) {
        struct message sample = profile->parts[PROFILE_SAMPLE].items[i];
        const char *problem = add_sample(profile, sample);
        if (problem)
            return fail_at_byte(fault, input->name, input_offset(input, (const char *)sample.at), "%s",
                                problem);
    }
    return true;
}

static bool read_file(struct samples *samples, struct input *input, struct fault *fault)
{
    struct profile profile = {.samples = samples};
    bool done = input_need(input, SIZE_MAX, fault) == STEP_END && read_profile(&profile, input, fault);
    for (size_t field = 0; field <= PROFILE_TEXT; field++) {
        array_free(&profile.parts[field]);
        map_free(&profile.by_id[field]);
    }
    array_free(&profile.locations);
    array_free(&profile.values);
    array_free(&profile.stack);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return samples_read_run(import, read_file, fault);
}

/* The format has no signature. A profile has only the fields that its schema lists, a type of sample is no
 * more than two indexes, and the first text is empty. */
static enum recognition probe(const struct candidate *candidate)
{
    enum { LARGEST_TYPE = 2 * (1 + sizeof(uint32_t)) };
    bool is_cut = false, has_type = false, has_text = false, has_sample = false;
    const uint8_t *start = (const uint8_t *)candidate->head;
    struct message head = {start, start + candidate->head_size, &is_cut};
    for (struct field field; message_next(&head, &field);) {
        uint64_t kind = field.tag >> WIRE_BITS;
        if (kind > PROFILE_LAST_FIELD || (kind <= PROFILE_TEXT && field.tag != SIZED_TAG(kind)) ||
            (kind == PROFILE_TYPE && (field.number > LARGEST_TYPE || !number_in(field.content, TYPE_NAME))) ||
            (kind == PROFILE_TEXT && !has_text && field.number))
            return NOT_RECOGNISED;
        has_type |= kind == PROFILE_TYPE;
        has_text |= kind == PROFILE_TEXT;
        has_sample |= kind == PROFILE_SAMPLE;
    }
    return has_type && (has_text || has_sample) ? HOLDS_PROFILE : NOT_RECOGNISED;
}

const struct format format_pprof = {
    .name = "pprof",
    .summary = "pprof's profiles, as from Go",
    .probe = probe,
    .read = read_run,
};
