#include "formats/chrome/document.h"

#include "base/text/text.h"
#include "engine/producer.h"

enum { LONG_HEAD = 64 << 10, LARGEST_KEPT_VALUE = 16 << 20, END_OF_FILE = -1 };

enum { BATCHES = 16 };

static const char blanks[] = " \t\r\n";

struct reading {
    struct chrome_document *document;
    struct input *input;
    struct bytes kept; /* the text of a top-level name or value, then a NUL */
    uint64_t objects;  /* directly inside that value */
    bool has_events;
    bool is_array;
};

/* This belongs to the scanning thread until that has ended. */
struct scanning {
    struct import *import;
    struct chrome_scanner *scanner;
    struct chrome_batch batches[BATCHES];
    bool is_filled[BATCHES];
    struct fault fault;
};

static bool mentions(const char *head, size_t size, const char *word)
{
    return memmem(head, size, word, strlen(word)) != NULL;
}

/* Recognises a file that has one event on each line and no brackets around them. In the object form, events
 * come after "traceEvents". */
static bool starts_with_event(const char *start)
{
    size_t line = strcspn(start, "\n");
    return *start == '{' && mentions(start, line, "\"ph\"") && strstr(start, "\"ts\"") &&
           !strstr(start, "\"traceEvents\"");
}

bool chrome_document_probe(const char *head, size_t size)
{
    const char *start = input_text_start(head);
    if (*start != '[' && *start != '{')
        return false;
    char second = start[1 + strspn(start + 1, blanks)];
    if (*start == '[')
        return second == '{' && mentions(head, size, "\"ph\"");
    if (starts_with_event(start))
        return true;
    /* The events may come after other members of any size, but rocprofv3's own JSON never has any. */
    return second == '"' && (mentions(head, size, "\"traceEvents\"") ||
                             (size >= LONG_HEAD && !mentions(head, size, "\"rocprofiler-sdk-tool\"")));
}

/* Returns the next byte that is not white space, and leaves it unread. Returns END_OF_FILE after a failure
 * too. */
static int peek(struct input *input, struct fault *fault)
{
    for (; input->at < input->end || input_more(input, fault) == STEP_ITEM; input->at++)
        if (!json_is_blank(*input->at))
            return (unsigned char)*input->at;
    return END_OF_FILE;
}

static bool fail_here(struct input *input, const char *expected, struct fault *fault)
{
    return fail_at_byte(fault, input->name, input_offset(input, input->at), "%s: expected %s",
                        input->at == input->end ? "the file is cut short" : "not valid JSON", expected);
}

static bool take(struct input *input, char byte, struct fault *fault)
{
    bool is_there = peek(input, fault) == byte;
    input->at += is_there;
    return is_there;
}

struct nesting {
    uint64_t depth, objects;
    bool in_string, is_escaped;
};

/* Follows one more byte of a value. Returns false if it is the first after the value. */
static bool is_inside(struct nesting *nesting, char byte)
{
    if (nesting->in_string) {
        nesting->in_string = nesting->is_escaped || byte != '"';
        nesting->is_escaped = !nesting->is_escaped && byte == '\\';
        return true;
    }
    bool closes = byte == ']' || byte == '}';
    if (!nesting->depth && (closes || byte == ',' || byte == ':' || json_is_blank(byte)))
        return false;
    nesting->objects += byte == '{' && nesting->depth == 1;
    nesting->depth += (uint64_t)((byte == '[' || byte == '{') - closes);
    nesting->in_string = byte == '"';
    return true;
}

/* Passes a value of any size by its quotes and brackets alone, and keeps the start of its text. The
 * arrays and objects inside it are kept as empty ones, since nothing of use lies that deep. */
static bool pass_value(struct reading *reading, struct fault *fault)
{
    struct input *input = reading->input;
    struct nesting nesting = {0};
    reading->kept.count = 0;
    for (bool more = peek(input, fault) != END_OF_FILE; more;) {
        for (uint64_t depth = nesting.depth; input->at < input->end && is_inside(&nesting, *input->at);
             depth = nesting.depth, input->at++)
            if ((depth <= 1 || nesting.depth <= 1) && reading->kept.count < LARGEST_KEPT_VALUE)
                *array_push(&reading->kept) = (uint8_t)*input->at;
        more = input->at == input->end && input_more(input, fault) == STEP_ITEM;
    }
    *bytes_room(&reading->kept, 1) = '\0';
    reading->objects = nesting.objects;
    return (reading->kept.count && input->at < input->end) || fail_here(input, "a whole value", fault);
}

static bool kept_is(const struct reading *reading, const char *text)
{
    return text_equals((const char *)reading->kept.items, text);
}

static bool scan_batch(void *context, size_t slot)
{
    struct scanning *scanning = context;
    enum step step;
    while ((step = chrome_scan(scanning->scanner, &scanning->batches[slot], &scanning->fault)) ==
               STEP_FAILED &&
           import_salvage(scanning->import, &scanning->fault))
        chrome_scanner_recover(scanning->scanner);
    return scanning->is_filled[slot] = step == STEP_ITEM;
}

static bool read_events(struct reading *reading, enum chrome_ending *ending, struct fault *fault)
{
    struct chrome_document *document = reading->document;
    struct scanning scanning = {.import = document->import, .scanner = chrome_scanner_new(reading->input)};
    struct producer *producer = producer_new(BATCHES, document->is_threaded, scan_batch, &scanning);
    reading->has_events = true;
    bool done = true;
    for (size_t slot; done && producer_next(producer, &slot) && scanning.is_filled[slot];)
        done = document->consume(document->context, &scanning.batches[slot], fault);
    producer_free(producer);
    for (size_t slot = 0; slot < BATCHES; slot++)
        chrome_batch_free(&scanning.batches[slot]);
    *ending = chrome_scanner_ending(scanning.scanner);
    chrome_scanner_free(scanning.scanner);
    return done && fault_forward(fault, &scanning.fault);
}

/* Reads the value of the member whose name was kept. */
static bool read_other_member(struct reading *reading, struct fault *fault)
{
    const struct header_member *member = header_member_named((const char *)reading->kept.items);
    bool holds_samples = kept_is(reading, "\"samples\"");
    if (!pass_value(reading, fault))
        return false;
    reading->document->header.samples += holds_samples ? reading->objects : 0;
    const char *expected =
        member ? header_take(&reading->document->header, member, (const char *)reading->kept.items) : NULL;
    return !expected || fail_here(reading->input, expected, fault);
}

/* Reads members up to the events' opening bracket, or else through the object's closing brace. */
static bool read_members(struct reading *reading, bool *found_events, struct fault *fault)
{
    struct input *input = reading->input;
    *found_events = false;
    while (!take(input, '}', fault)) {
        if (take(input, ',', fault))
            continue;
        if (peek(input, fault) != '"')
            return fail_here(input, "a name in quotes or }", fault);
        if (!pass_value(reading, fault) || !(take(input, ':', fault) || fail_here(input, "a colon", fault)))
            return false;
        if (kept_is(reading, "\"traceEvents\"")) {
            *found_events = !reading->has_events && take(input, '[', fault);
            return *found_events || fail_here(input, "one array of events", fault);
        }
        if (!read_other_member(reading, fault))
            return false;
    }
    return true;
}

static bool read_opening(struct reading *reading, struct fault *fault)
{
    struct input *input = reading->input;
    if (input_need(input, sizeof(uint32_t), fault) == STEP_ITEM)
        input->at += input_mark_size(input->at);
    input_need(input, LONG_HEAD, &(struct fault){0}); /* damage further on is met in its turn */
    reading->is_array = take(input, '[', fault) || starts_with_event(input->at);
    if (reading->is_array)
        return true;
    if (!take(input, '{', fault))
        return fail_here(input, "[ or { to start a Chrome trace", fault);
    bool found_events;
    return read_members(reading, &found_events, fault) &&
           (found_events ||
            failf(fault, "%s: this is JSON, but not a Chrome trace: it has no \"traceEvents\"", input->name));
}

static bool read_closing(struct reading *reading, enum chrome_ending ending, struct fault *fault)
{
    struct input *input = reading->input;
    if (ending != CHROME_CLOSED) {
        /* The format allows the array form to lack its closing bracket. */
        if (reading->is_array)
            evt_note(reading->document->import->trace, EVT_DROPPED, "events that the file's end cuts short",
                     ending == CHROME_CUT);
        return reading->is_array || fail_here(input, "the rest of \"traceEvents\"", fault);
    }
    bool found_events;
    if (!reading->is_array && !read_members(reading, &found_events, fault))
        return false;
    if (peek(input, fault) != END_OF_FILE)
        return fail_here(input, "the end of the file; name several traces as separate files", fault);
    return fault->kind == FAULT_NONE;
}

bool chrome_document_read(struct chrome_document *document, struct fault *fault)
{
    struct reading reading = {.document = document, .input = document->input};
    document->header = (struct chrome_header){.rank = EVT_NONE};
    enum chrome_ending ending;
    bool done = read_opening(&reading, fault) && read_events(&reading, &ending, fault) &&
                (read_closing(&reading, ending, fault) || import_salvage(document->import, fault));
    header_note_losses(&document->header, document->import);
    array_free(&reading.kept);
    return done;
}

bool chrome_document_peek(struct chrome_document *document, struct fault *fault)
{
    struct reading reading = {.document = document, .input = document->input};
    document->header = (struct chrome_header){.rank = EVT_NONE};
    bool done = read_opening(&reading, fault);
    array_free(&reading.kept);
    return done;
}
