#include "formats/paraver/records.h"

#include <limits.h>

#include "base/text/decimal.h"
#include "engine/parallel.h"
#include "formats/common/input/chunk.h"

enum { PIECE_SIZE = 128 << 10, PIECES_PER_JOB = 8, MOST_PIECES = 128 };

/* A line begins with its kind, a CPU, an application, a task and a thread. */
enum { START_KIND, START_APPLICATION = 2, START_FIELDS = 5 };

enum { RECORD_WORDS = sizeof(struct prv_record) / sizeof(int64_t) };

/* Returns the position after the number, or NULL if there is none. Numbers differ in length too much for a
 * loop over digits to be predicted, so up to seven are taken at once. */
static ALWAYS_INLINE const char *parse_number(const char *at, const char *end, int64_t *number)
{
    uint64_t digits = load_le64(at) ^ DECIMAL_ZEROS;
    uint64_t others = ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
    unsigned length = others ? (unsigned)__builtin_ctzll(others) / CHAR_BIT : 0;
    if (length) {
        *number = (int64_t)decimal_join_digits(digits << (DECIMAL_WORD_DIGITS - length) * CHAR_BIT);
        return at + length;
    }
    return decimal_signed(at, end, number);
}

static bool scale_time(const struct prv_header *header, int64_t *time)
{
    return !__builtin_mul_overflow(*time, header->unit, time) && (uint64_t)*time < EVT_TIME_LIMIT;
}

/* Returns what is wrong with a record, or NULL. */
static const char *check_fields(const struct prv_header *header, struct prv_record *record)
{
    int64_t *fields = record->fields;
    bool has_times = scale_time(header, &fields[FIELD_TIME]);
    if (record->kind == PRV_EVENTS && record->field_count % 2 == 0)
        return "an event's type has no value";
    if (record->kind == PRV_STATE) {
        if (record->field_count != STATE_FIELDS)
            return "a state must have 8 fields";
        has_times &= scale_time(header, &fields[FIELD_STATE_END]);
    } else if (record->kind == PRV_MESSAGE) {
        if (record->field_count != MESSAGE_FIELDS)
            return "a message must have 15 fields";
        if ((fields[FIELD_RECEIVER] = prv_find_thread(header, &fields[FIELD_RECEIVER])) == EVT_NONE)
            return "the header does not have the receiver of this message";
        has_times &= scale_time(header, &fields[FIELD_POSTED]) && scale_time(header, &fields[FIELD_RECEIVED]);
    }
    return has_times ? NULL : "a time is negative or beyond 146 years";
}

static const char *after_blanks(const char *at)
{
    while (*at == '\r' || *at == ' ' || *at == '\t')
        at++;
    return at;
}

/* Adds the line's record, and moves to its line feed. Returns NULL, or else what is wrong with the line. */
static const char *parse_line(const struct prv_batch *batch, struct prv_piece *piece, const char **line)
{
    static const char no_record[] =
        "expected a record: 1, 2 or 3, and then whole numbers with colons between them";
    const char *at = *line;
    int64_t start[START_FIELDS];
    for (size_t i = 0; i < START_FIELDS; i++) {
        if (i % 2 == 0 && (unsigned)(*at - '0') < 10 &&
            at[1] == ':') /* only CPUs and tasks are usually many */
            start[i] = *at++ - '0';
        else if (!(at = parse_number(at, piece->end, &start[i])) || *at != ':')
            return no_record;
        at++;
    }
    if (start[START_KIND] < PRV_STATE || start[START_KIND] > PRV_OLD_COLLECTIVE)
        return no_record;
    uint32_t thread = prv_find_thread(batch->header, &start[START_APPLICATION]);
    if (thread == EVT_NONE)
        return "the header does not have this application, task and thread";
    struct prv_share *share = &piece->shares.items[thread % batch->crew_count];
    size_t first = share->words.count + RECORD_WORDS, last = first;
    for (;; last++, at++) {
        array_reserve(&share->words, last + 1);
        if (!(at = parse_number(at, piece->end, &share->words.items[last])))
            return no_record;
        if (*at != ':')
            break;
    }
    if (*at != '\n' && *(at = after_blanks(at)) != '\n')
        return no_record;
    struct prv_record *record = (struct prv_record *)&share->words.items[share->words.count];
    *record = (struct prv_record){piece->line_count, thread, (enum prv_record_kind)start[START_KIND],
                                  (uint32_t)(last + 1 - first)};
    const char *flaw = check_fields(batch->header, record);
    share->words.count = flaw ? share->words.count : last + 1;
    *line = at;
    return flaw;
}

/* Starts at the beginning of a line, and returns the first line that is a message or may have a type that
 * begins with 5010. */
static const char *skim(const char *line, const char *end)
{
    for (const char *at = line; *line != '0' + PRV_MESSAGE; at += sizeof(text_chunk)) {
        if (at >= end)
            return end;
        text_chunk first = chunk_at(at), second = chunk_at(at + 1);
        unsigned hit =
            chunk_first_set((text_chunk)(((first == '\n') & (second == '0' + PRV_MESSAGE)) |
                                         ((first == ':') & (second == '5') & (chunk_at(at + 2) == '0') &
                                          (chunk_at(at + 3) == '1') & (chunk_at(at + 4) == '0'))));
        if (hit < sizeof(text_chunk)) {
            at += hit;
            const char *feed = at < end ? memrchr(line, '\n', (size_t)(at + 1 - line)) : end - 1;
            return feed ? feed + 1 : line;
        }
    }
    return line;
}

static bool parse_piece(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    const struct prv_batch *batch = context;
    struct prv_piece piece = batch->pieces.items[index]; /* a copy, so that threads share no cache line */
    array_extend(&piece.shares, batch->crew_count);
    for (size_t i = 0; i < piece.shares.count; i++)
        piece.shares.items[i].words.count = 0;
    for (const char *at = piece.start; at < piece.end; at++, piece.line_count++) {
        if (batch->skims && (at = skim(at, piece.end)) == piece.end)
            break;
        const char *line = at, *flaw = parse_line(batch, &piece, &at);
        if (LIKELY(!flaw))
            continue;
        at = memchr(line, '\n', (size_t)(piece.end - line));
        if (*line != '#' && after_blanks(line) != at)
            damage_add(&piece.damage, (struct damage){1, piece.line_count, flaw});
    }
    batch->pieces.items[index] = piece;
    return true;
}

/* Makes the input's window hold whole lines, and gives their end. The lines before a failure are given before
 * it is reported. */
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
                         "the file is cut, or it lacks its last line end; in that case add one");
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
        piece->damage.count = piece->line_count = 0;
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
        struct prv_piece *piece = &batch->pieces.items[i];
        for (size_t crew = 0; crew < piece->shares.count; crew++)
            array_free(&piece->shares.items[crew].words);
        array_free(&piece->shares);
    }
    array_free(&batch->pieces);
}
