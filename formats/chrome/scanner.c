/* The text between one value and the next, such as `, "dur": `, is called a lead here. A producer writes its
 * events in only a few layouts, so a lead has nearly always followed the same member before. Each member
 * remembers its last few leads. When one of them comes again, a single comparison passes the comma, the
 * blanks and the name. */
#include "formats/chrome/scanner.h"

#include "base/interner.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/producer.h"
#include "formats/common/input/chunk.h"

enum {
    BATCH_SIZE = 128 << 10,
    SUSPECT_EVENT_SIZE = 16 << 20,
    LEAD_CHUNKS = 3,
    LEADS_PER_KEY = 3,
    MEMBER_ARGS = MEMBER_COUNT,
    MEMBER_OTHER,
    NANOSECOND_DIGITS = 3,
};

const char *const chrome_member_names[MEMBER_COUNT] = {
    "ph",  "name",  "cat",     "pid",     "tid",      "ts", "dur",     "id",
    "id2", "scope", "bind_id", "flow_in", "flow_out", "bp", "subject", "fields"};

struct lead {
    text_chunk text[LEAD_CHUNKS], mask[LEAD_CHUNKS]; /* the mask is set over the first `size` bytes */
    uint32_t size;
    uint32_t key;
};

struct key {
    struct lead leads[LEADS_PER_KEY];
    const char *name;
    uint8_t member;
    uint8_t lead_count, oldest_lead;
};

/* The names in events, or those in their args. Key 0 stands for the opening brace, and the others follow. */
struct vocabulary {
    struct interner names;
    ARRAY(struct key) keys;
};

enum { OPENING_KEY = 0, NO_MORE_KEYS = OPENING_KEY };

struct chrome_scanner {
    struct input *input;
    struct json_lexer lexer;
    struct vocabulary members, args;
    struct chrome_batch *batch;
    uint64_t batch_offset;
    bool takes_name_raw; /* while an event is scanned for the second time */
    bool is_recovering, has_ended;
    enum chrome_ending ending;
};

/* Most leads that do not match differ in their first chunk, and many are no longer than that. */
static inline bool stands_at(const struct lead *lead, const char *at)
{
    for (size_t i = 0; i * sizeof(text_chunk) < lead->size; i++) {
        text_chunk differences = (chunk_at(at + i * sizeof(text_chunk)) ^ lead->text[i]) & lead->mask[i];
        if (load_le64(&differences) | load_le64((const char *)&differences + sizeof(uint64_t)))
            return false;
    }
    return true;
}

static uint32_t find_key(struct vocabulary *vocabulary, struct json_value name)
{
    uint32_t number = interner_add(&vocabulary->names, name.text, name.size);
    if (number + 1 < vocabulary->keys.count)
        return number + 1;
    struct key *key = array_push(&vocabulary->keys);
    key->name = vocabulary->names.keys.items[number].bytes;
    key->member = json_is(name, "args") ? MEMBER_ARGS : MEMBER_OTHER;
    for (unsigned member = 0; member < MEMBER_COUNT; member++)
        if (json_is(name, chrome_member_names[member]))
            key->member = (uint8_t)member;
    return number + 1;
}

static void remember(struct key *key, const struct lead *lead)
{
    if (lead->size > sizeof lead->text)
        return;
    key->leads[key->oldest_lead] = *lead;
    memset(key->leads[key->oldest_lead].mask, UINT8_MAX, lead->size);
    key->oldest_lead = (uint8_t)((key->oldest_lead + 1) % LEADS_PER_KEY);
    if (key->lead_count < LEADS_PER_KEY)
        key->lead_count++;
}

/* Reads a lead that was not foreseen: up to the next value, or past the closing brace. */
static char *learn_lead(struct json_lexer *lexer, struct vocabulary *vocabulary, char *start, uint32_t *key)
{
    struct lead lead = {.key = NO_MORE_KEYS};
    memcpy(lead.text, start, sizeof lead.text);
    char *at = json_skip_blanks(start);
    if (*at == '}') {
        at++;
    } else {
        if (*key != OPENING_KEY && *at++ != ',')
            return json_expected(lexer, at - 1, "a comma or }");
        struct json_value name;
        if (!(at = json_read_key(lexer, json_skip_blanks(at), &name)))
            return NULL;
        lead.key = find_key(vocabulary, name);
    }
    lead.size = (uint32_t)(at - start);
    remember(&vocabulary->keys.items[*key], &lead);
    *key = lead.key;
    return at;
}

/* Goes from the end of the value of `*key` to the next value, and sets the key to that one's. */
static inline char *pass_lead(struct json_lexer *lexer, struct vocabulary *vocabulary, char *at,
                              uint32_t *key)
{
    const struct key *previous = &vocabulary->keys.items[*key];
    for (const struct lead *lead = previous->leads; lead < previous->leads + previous->lead_count; lead++)
        if (stands_at(lead, at)) {
            *key = lead->key;
            at += lead->size;
            return UNLIKELY(json_is_blank(*at)) ? json_skip_blanks(at) : at;
        }
    return learn_lead(lexer, vocabulary, at, key);
}

static char *scan_args(struct chrome_scanner *scanner, char *at)
{
    struct chrome_batch *batch = scanner->batch;
    uint32_t key = OPENING_KEY;
    while (at && (at = pass_lead(&scanner->lexer, &scanner->args, at, &key)) && key != NO_MORE_KEYS) {
        struct chrome_arg *arg = &array_reserve(&batch->args, batch->args.count + 1)[batch->args.count];
        batch->args.count++;
        arg->name = scanner->args.keys.items[key].name;
        arg->key = key;
        at = json_read(&scanner->lexer, at, &arg->value);
    }
    return at;
}

/* Returns the position after the first `"word":` in a text, with any blanks before the colon; or NULL. */
static const char *after_key(const char *at, const char *end, const char *quoted_word)
{
    while ((at = memmem(at, (size_t)(end - at), quoted_word, strlen(quoted_word)))) {
        at += strlen(quoted_word);
        at += strspn(at, " \t");
        if (at < end && *at == ':')
            return at + 1;
    }
    return NULL;
}

/* PyTorch writes names as they are, without escapes, on one line and just before the pid. */
static char *read_raw_name(struct chrome_scanner *scanner, char *at, struct json_value *name)
{
    char *text = at + 1;
    for (char *quote = text; *(quote += strcspn(quote, "\"\n")) == '"'; quote++) {
        if (text_starts_with(quote, "\"ph\""))
            break;
        if (quote[1] == ',' && text_starts_with(json_skip_blanks(quote + 2), "\"pid\":")) {
            *quote = '\0';
            *name = (struct json_value){.text = text, .size = (uint32_t)(quote - text), .kind = JSON_STRING};
            return quote + 1;
        }
    }
    return json_read(&scanner->lexer, at, name);
}

static char *scan_members(struct chrome_scanner *scanner, char *at, struct chrome_event *event)
{
    uint32_t key = OPENING_KEY;
    while (at && (at = pass_lead(&scanner->lexer, &scanner->members, at, &key)) && key != NO_MORE_KEYS) {
        unsigned member = scanner->members.keys.items[key].member;
        struct json_value ignored;
        if (member == MEMBER_ARGS && *at == '{')
            at = scan_args(scanner, at + 1);
        else if (UNLIKELY(scanner->takes_name_raw) && member == MEMBER_NAME && *at == '"')
            at = read_raw_name(scanner, at, &event->members[member]);
        else
            at = json_read(&scanner->lexer, at, member < MEMBER_COUNT ? &event->members[member] : &ignored);
    }
    return at;
}

static uint64_t offset_of(const struct chrome_scanner *scanner, const char *at)
{
    return scanner->batch_offset + (uint64_t)(at - (const char *)scanner->batch->text.items);
}

/* Returns CHROME_TIME_LIMIT if the value is not a valid time. */
static int64_t nanoseconds_of(struct json_value value)
{
    const char *end = value.text + value.size;
    int64_t time;
    bool is_number = value.size && decimal_scaled(value.text, end, NANOSECOND_DIGITS, &time) == end;
    return is_number && time > -CHROME_TIME_LIMIT ? min_i64(time, CHROME_TIME_LIMIT) : CHROME_TIME_LIMIT;
}

/* PyTorch does not escape names. A Windows path such as app\new\train.py is still valid JSON, but decoding it
 * gives control characters, which no path holds. */
static bool has_mangled_path(const struct chrome_event *event)
{
    return json_is(event->members[MEMBER_CAT], "python_function") &&
           strpbrk(json_text(event->members[MEMBER_NAME]), "\b\f\n\r\t");
}

static char *scan_afresh(struct chrome_scanner *scanner, char *start, struct chrome_event *event)
{
    for (size_t member = 0; member < MEMBER_COUNT; member++)
        event->members[member] = (struct json_value){.text = ""};
    return scan_members(scanner, start + 1, event);
}

/* Scanning decodes strings in place, so the second attempt first takes the text from the input again. */
static char *scan_with_raw_name(struct chrome_scanner *scanner, char *start, const char *reached,
                                struct chrome_event *event)
{
    const char *original = scanner->input->at + (start - (char *)scanner->batch->text.items);
    memcpy(start, original, (size_t)(reached - start));
    scanner->takes_name_raw = true;
    char *end = scan_afresh(scanner, start, event);
    scanner->takes_name_raw = false;
    return end;
}

/* Adds the event at `start` to the batch, unless it is not whole. */
static char *scan_event(struct chrome_scanner *scanner, char *start)
{
    if (*start != '{')
        return json_expected(&scanner->lexer, start, "an event or ]");
    struct chrome_batch *batch = scanner->batch;
    struct chrome_event *event = &array_reserve(&batch->events, batch->events.count + 1)[batch->events.count];
    size_t first_arg = batch->args.count;
    char *end = scan_afresh(scanner, start, event);
    if (UNLIKELY(!end || has_mangled_path(event))) {
        batch->args.count = first_arg;
        end = scan_with_raw_name(scanner, start, end ? end : scanner->lexer.stop, event);
    }
    if (end && scanner->is_recovering && !chrome_phase(event))
        end = json_expected(&scanner->lexer, end - 1, "a phase");
    if (!end) {
        batch->args.count = first_arg;
        return NULL;
    }
    scanner->is_recovering = false;
    event->offset = offset_of(scanner, start);
    event->ts = nanoseconds_of(event->members[MEMBER_TS]);
    event->dur = nanoseconds_of(event->members[MEMBER_DUR]);
    event->arg_count = batch->args.count - first_arg;
    batch->events.count++;
    return end;
}

/* Scans the batch's text. Returns where the first thing starts that is not a whole event. */
static char *scan_events(struct chrome_scanner *scanner, char *at, const char *end)
{
    for (;;) {
        while (at < end && (*at == ',' || json_is_blank(*at) || (scanner->is_recovering && *at != '{')))
            at++;
        char *next = scan_event(scanner, at);
        if (next)
            at = next;
        else if (scanner->is_recovering && scanner->lexer.stop < end)
            at += max_i64(scanner->lexer.stop - at, 1);
        else
            return at;
    }
}

static char *load_batch(struct chrome_batch *batch, const char *text, size_t size)
{
    producer_reclaim(&batch->text);
    producer_reclaim(&batch->events);
    producer_reclaim(&batch->args);
    bytes_add(&batch->text, text, size);
    memset(bytes_room(&batch->text, JSON_PADDING), 0, JSON_PADDING);
    return (char *)batch->text.items;
}

static void link_args(struct chrome_batch *batch)
{
    const struct chrome_arg *args = array_reserve(&batch->args, batch->args.count);
    for (size_t i = 0; i < batch->events.count; args += batch->events.items[i++].arg_count)
        batch->events.items[i].args = args;
}

static enum step end_array(struct chrome_scanner *scanner, enum chrome_ending ending, size_t consumed)
{
    scanner->input->at += consumed;
    scanner->has_ended = true;
    scanner->ending = ending;
    return STEP_END;
}

/* An event that lacks a closing bracket takes in those after it, and would pass for one that is cut short.
 * Returns where the first of them starts, or NULL. */
static const char *swallowed_event(const char *start, const char *end)
{
    const char *own_phase = after_key(start, end, "\"ph\"");
    const char *next_phase = own_phase ? after_key(own_phase, end, "\"ph\"") : NULL;
    return next_phase ? memrchr(own_phase, '{', (size_t)(next_phase - own_phase)) : NULL;
}

/* Fails, and leaves the input at the next event, if the unfinished one at its start holds others. */
static bool check_unfinished_event(struct input *input, size_t size, struct fault *fault)
{
    const char *next = swallowed_event(input->at, input->at + size);
    if (!next)
        return true;
    uint64_t offset = input_offset(input, input->at + strcspn(input->at, "{"));
    input->at += next - input->at;
    return fail_at_byte(fault, input->name, offset,
                        "not valid JSON: the event that starts here is not closed before the next one");
}

enum step chrome_scan(struct chrome_scanner *scanner, struct chrome_batch *batch, struct fault *fault)
{
    struct input *input = scanner->input;
    scanner->batch = batch;
    for (size_t wanted = BATCH_SIZE; !scanner->has_ended;) {
        struct fault read_fault = {0};
        enum step more = input_need(input, wanted, &read_fault);
        size_t size = min_size(wanted, (size_t)(input->end - input->at));
        char *text = load_batch(batch, input->at, size);
        scanner->batch_offset = input_offset(input, input->at);
        char *rest = scan_events(scanner, text, text + size);
        size_t consumed = (size_t)(rest - text);
        if (batch->events.count) {
            link_args(batch);
            input->at += consumed;
            return STEP_ITEM;
        }
        if (*rest == ']')
            return end_array(scanner, CHROME_CLOSED, consumed + 1);
        if (scanner->lexer.stop < text + size) {
            if (!scanner->is_recovering &&
                !check_unfinished_event(input, (size_t)(scanner->lexer.stop - text), fault))
                return STEP_FAILED;
            fault_set_at(fault, input->name, "byte", offset_of(scanner, scanner->lexer.stop),
                         "not valid JSON: expected %s", scanner->lexer.expected);
            return STEP_FAILED;
        }
        input->at += consumed;
        size -= consumed;
        if ((more != STEP_ITEM || size >= SUSPECT_EVENT_SIZE) && !check_unfinished_event(input, size, fault))
            return STEP_FAILED;
        if (more == STEP_END)
            return end_array(scanner, size ? CHROME_CUT : CHROME_UNCLOSED, size);
        if (!fault_forward(fault, &read_fault)) {
            end_array(scanner, CHROME_UNCLOSED, size);
            return STEP_FAILED;
        }
        wanted *= consumed ? 1 : 2;
    }
    return STEP_END;
}

bool chrome_time(const struct chrome_event *event, enum chrome_member member, int64_t *time, const char *path,
                 struct fault *fault)
{
    enum { SHOWN = 40 };
    struct json_value value = event->members[member];
    *time = member == MEMBER_TS ? event->ts : event->dur;
    if (*time < CHROME_TIME_LIMIT)
        return true;
    return fail_at_byte(fault, path, event->offset,
                        "\"%s\" is \"%.*s\"; expected microseconds, up to 73 years",
                        chrome_member_names[member], (int)min_size(value.size, SHOWN), value.text);
}

struct chrome_scanner *chrome_scanner_new(struct input *input)
{
    struct chrome_scanner *scanner = memory_zeroed(1, sizeof *scanner);
    scanner->input = input;
    array_extend(&scanner->members.keys, OPENING_KEY + 1);
    array_extend(&scanner->args.keys, OPENING_KEY + 1);
    return scanner;
}

void chrome_scanner_recover(struct chrome_scanner *scanner)
{
    scanner->is_recovering = true;
}

enum chrome_ending chrome_scanner_ending(const struct chrome_scanner *scanner)
{
    return scanner->ending;
}

static void vocabulary_free(struct vocabulary *vocabulary)
{
    interner_free(&vocabulary->names);
    array_free(&vocabulary->keys);
}

void chrome_scanner_free(struct chrome_scanner *scanner)
{
    json_lexer_free(&scanner->lexer);
    vocabulary_free(&scanner->members);
    vocabulary_free(&scanner->args);
    free(scanner);
}

void chrome_batch_free(struct chrome_batch *batch)
{
    array_free(&batch->text);
    array_free(&batch->events);
    array_free(&batch->args);
}
