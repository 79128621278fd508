#include "formats/paraver/records.h"

#include "base/text/decimal.h"
#include "engine/parallel.h"

enum { PIECE_SIZE = 256 << 10, PIECES_PER_JOB = 4, MOST_PIECES = 64, FIELD_APPLICATION = 2 };

/* Returns how many there are, or 0 if the line holds anything else. */
static size_t parse_numbers(const char *at, const char *end, int64_t *fields)
{
    for (size_t count = 0;; at++) {
        uint64_t magnitude;
        bool is_negative = *at == '-';
        if (UNLIKELY(!(at = decimal_unsigned(at + is_negative, end, &magnitude))))
            return 0;
        fields[count++] = (int64_t)(is_negative ? 0 - magnitude : magnitude);
        if (*at != ':')
            return at == end ? count : 0;
    }
}

static bool scale_time(const struct prv_header *header, int64_t *time)
{
    return !__builtin_mul_overflow(*time, header->unit, time) && (uint64_t)*time < EVT_TIME_LIMIT;
}

/* Says what is wrong with a record, or NULL. */
static const char *check_fields(const struct prv_header *header, int64_t *fields, size_t count)
{
    bool has_times;
    switch (count ? fields[0] : 0) {
    case PRV_STATE:
        if (count != STATE_FIELDS)
            return "a state must have 8 fields";
        has_times = scale_time(header, &fields[FIELD_STATE_END]);
        break;
    case PRV_EVENTS:
        if (count < FIELD_FIRST_TYPE || count % 2)
            return "an event must have 6 fields, and then types with a value each";
        has_times = true;
        break;
    case PRV_MESSAGE:
        if (count != MESSAGE_FIELDS)
            return "a message must have 15 fields";
        if ((fields[FIELD_RECEIVER] = prv_find_thread(header, &fields[FIELD_RECEIVER])) == EVT_NONE)
            return "the header does not have the receiver of this message";
        has_times = scale_time(header, &fields[FIELD_POSTED]) && scale_time(header, &fields[FIELD_RECEIVED]);
        break;
    case PRV_OLD_COLLECTIVE:
        has_times = count > FIELD_TIME;
        break;
    default:
        return "expected a record: 1, 2 or 3, and then whole numbers with colons between them";
    }
    return has_times && scale_time(header, &fields[FIELD_TIME]) ? NULL
                                                                : "a time is negative or beyond 146 years";
}

static void parse_line(const struct prv_header *header, struct prv_piece *piece, const char *at,
                       const char *end)
{
    while (end > at && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (at == end || *at == '#')
        return;
    size_t first = piece->fields.count;
    int64_t *fields = array_reserve(&piece->fields, first + (size_t)(end - at) / 2 + 1) + first;
    size_t count = parse_numbers(at, end, fields);
    const char *flaw = check_fields(header, fields, count);
    uint32_t thread = flaw ? EVT_NONE : prv_find_thread(header, &fields[FIELD_APPLICATION]);
    if (UNLIKELY(thread == EVT_NONE)) {
        flaw = flaw ? flaw : "the header does not have this application, task and thread";
        damage_add(&piece->damage, (struct damage){1, piece->line_count, flaw});
        return;
    }
    piece->fields.count += count;
    array_reserve(&piece->records, piece->records.count + 1);
    piece->records.items[piece->records.count++] =
        (struct prv_record){piece->line_count, thread, (uint32_t)first, (uint32_t)count};
}

static const char *next_wanted(const char *wanted, const char *at, const char *end)
{
    const char *found = wanted ? memmem(at, (size_t)(end - at), wanted, strlen(wanted)) : at;
    return found ? found : end;
}

static bool parse_piece(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    const struct prv_batch *batch = context;
    struct prv_piece piece = batch->pieces.items[index]; /* a copy, so that threads share no cache line */
    const char *wanted = next_wanted(batch->wanted, piece.start, piece.end);
    for (const char *at = piece.start, *feed; at < piece.end; at = feed + 1, piece.line_count++) {
        feed = memchr(at, '\n', (size_t)(piece.end - at));
        if (wanted <= feed || *at == '0' + PRV_MESSAGE)
            parse_line(batch->header, &piece, at, feed);
        if (wanted <= feed)
            wanted = next_wanted(batch->wanted, feed, piece.end);
    }
    batch->pieces.items[index] = piece;
    return true;
}

/* Makes the input's window hold whole lines, and gives their end. What precedes a failure comes first. */
static enum step read_whole_lines(struct prv_batch *batch, char **end, struct fault *fault)
{
    struct input *input = batch->input;
    for (size_t size = batch->pieces.count * PIECE_SIZE;; size = (size_t)(input->end - input->at) * 2) {
        struct fault failure = {0};
        enum step step = input_need(input, size, &failure);
        char *feed = memrchr(input->at, '\n', (size_t)(input->end - input->at));
        if (feed) {
            *end = feed + 1;
            return STEP_ITEM;
        }
        if (step == STEP_END && input->at + strspn(input->at, " \t\r") < input->end)
            fault_set_at(&failure, input->name, "line", input->line + 1,
                         "the file is cut: this line has no end");
        if (step != STEP_ITEM)
            return fault_forward(fault, &failure) ? STEP_END : STEP_FAILED;
    }
}

enum step prv_batch_next(struct prv_batch *batch, struct fault *fault)
{
    struct input *input = batch->input;
    array_extend(&batch->pieces, min_size((size_t)batch->jobs * PIECES_PER_JOB, MOST_PIECES));
    struct prv_piece *first = batch->pieces.items, *last = first + batch->pieces.count - 1;
    char *end;
    enum step step = read_whole_lines(batch, &end, fault);
    if (step != STEP_ITEM)
        return step;
    for (struct prv_piece *piece = first; piece <= last; piece++) {
        size_t left = (size_t)(end - input->at);
        piece->start = input->at;
        piece->end = input->at = piece == last || left <= PIECE_SIZE
                                     ? end
                                     : (char *)memchr(input->at + PIECE_SIZE, '\n', left - PIECE_SIZE) + 1;
        piece->records.count = piece->fields.count = piece->damage.count = piece->line_count = 0;
    }
    parallel_run(batch->pieces.count, batch->jobs, parse_piece, batch, fault);
    for (struct prv_piece *piece = first; piece <= last; piece++) {
        piece->first_line = input->line + 1;
        piece->damage.line += piece->first_line;
        damage_add(&batch->damage, piece->damage);
        input->line += piece->line_count;
    }
    return STEP_ITEM;
}

void prv_batch_free(struct prv_batch *batch)
{
    for (size_t i = 0; i < batch->pieces.count; i++) {
        array_free(&batch->pieces.items[i].records);
        array_free(&batch->pieces.items[i].fields);
    }
    array_free(&batch->pieces);
}
