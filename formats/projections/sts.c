#include "formats/projections/sts.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

static const struct {
    const char *keyword, *noun;
} tables[STS_TABLE_COUNT] = {
    [STS_CHARE] = {"CHARE", "chare"},          [STS_ENTRY] = {"ENTRY", "entry"},
    [STS_EVENT] = {"EVENT", "event"},          [STS_STAT] = {"STAT", "statistic"},
    [STS_FUNCTION] = {"FUNCTION", "function"}, [STS_PAPI] = {"PAPI_EVENT", "counter"},
};

static const struct {
    const char *keyword, *key;
} facts[] = {
    {"MACHINE", "machine"},
    {"HOSTNAME", "host"},
    {"COMMANDLINE", "command"},
    {"TIMESTAMP", "date"},
    {"CHARMVERSION", "charm.version"},
};

/* The unread part of a line, without blanks at its ends. */
struct words {
    const char *at, *end;
};

static void trim(struct words *words)
{
    while (words->at < words->end && isspace((unsigned char)*words->at))
        words->at++;
    while (words->at < words->end && isspace((unsigned char)words->end[-1]))
        words->end--;
}

static bool take_keyword(struct words *words, const char *keyword)
{
    size_t size = strlen(keyword);
    if (!text_starts_with(words->at, keyword) ||
        (words->at + size < words->end && !isspace((unsigned char)words->at[size])))
        return false;
    words->at += size;
    trim(words);
    return true;
}

static bool take_number(struct words *words, int scale, int64_t *value)
{
    const char *after = decimal_scaled(words->at, words->end, scale, value);
    if (after)
        words->at = after;
    trim(words);
    return after != NULL;
}

/* A count that is out of range is not stored, because --salvage goes on with what has been read. */
static bool take_count(struct words *words, int64_t least, int64_t most, int64_t *count)
{
    int64_t value;
    if (!take_number(words, 0, &value) || value < least || value > most)
        return false;
    *count = value;
    return true;
}

/* Names hold blanks, and are not quoted in old versions, so what follows them is taken from the right end of
 * the line. */
static bool take_last_number(struct words *words, int64_t *value)
{
    const char *start = words->end;
    while (start > words->at && !isspace((unsigned char)start[-1]))
        start--;
    if (decimal_scaled(start, words->end, 0, value) != words->end)
        return false;
    words->end = start;
    trim(words);
    return true;
}

/* Nothing inside the quotes is escaped. */
static void unquote(struct words *words)
{
    const char *last = memrchr(words->at, '"', (size_t)(words->end - words->at));
    if (*words->at == '"' && last && last > words->at)
        *words = (struct words){words->at + 1, last};
}

static bool take_detail(const struct sts *sts, enum sts_table table, struct words *words, int64_t *detail)
{
    int64_t message;
    if (table == STS_ENTRY && !(take_last_number(words, &message) && take_last_number(words, detail)))
        return false;
    if (table == STS_CHARE && sts->version >= VERSION_WITH_DIMENSIONS)
        take_last_number(words, detail);
    if (table == STS_ENTRY || table == STS_CHARE)
        unquote(words);
    return true;
}

static bool parse_item(struct sts *sts, enum sts_table table, struct words words)
{
    int64_t id, detail = 0;
    if (table == STS_ENTRY) /* the kind of object comes first */
        words.at += strspn(words.at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    trim(&words);
    if (!take_number(&words, 0, &id) || !take_detail(sts, table, &words, &detail))
        return false;
    map_put(&sts->by_id[table], (uint64_t)id, (uint32_t)sts->items.count);
    *array_push(&sts->items) =
        (struct sts_item){arena_copy(&sts->names, words.at, (size_t)(words.end - words.at)), detail};
    return true;
}

static bool parse_line(struct sts *sts, struct evt_trace *trace, struct words words)
{
    if (take_keyword(&words, "VERSION"))
        return take_number(&words, 1, &sts->version);
    if (take_keyword(&words, "PROCESSORS"))
        return take_count(&words, 1, EVT_MAX_RANKS, &sts->processors);
    if (take_keyword(&words, "TOTAL_PAPI_EVENTS"))
        return take_count(&words, 0, MAX_PAPI_COUNTERS, &sts->papi_counters);
    for (enum sts_table table = 0; table < STS_TABLE_COUNT; table++)
        if (take_keyword(&words, tables[table].keyword))
            return parse_item(sts, table, words);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (take_keyword(&words, facts[i].keyword)) {
            unquote(&words);
            evt_add_metadata(trace, EVT_NONE, facts[i].key,
                             arena_copy(&sts->names, words.at, (size_t)(words.end - words.at)));
            break;
        }
    }
    return true;
}

static bool read_lines(struct sts *sts, struct evt_trace *trace, struct input *input, struct fault *fault)
{
    char *line;
    size_t length;
    enum step step;
    while ((step = input_line(input, &line, &length, NULL, fault)) == STEP_ITEM) {
        struct words words = {line, line + length};
        trim(&words);
        if (take_keyword(&words, "END"))
            return true;
        if (!parse_line(sts, trace, words))
            return fail_at_line(fault, input->name, input->line,
                                "a number is missing or impossible in \"%.80s\"", line);
    }
    return step == STEP_END && fail_at_line(fault, input->name, input->line, "the file is cut: it lacks END");
}

bool sts_read(struct sts *sts, struct import *import, const char *path, struct fault *fault)
{
    struct input *input = import_open(import, path, fault);
    bool done = input && (read_lines(sts, import->trace, input, fault) || import_salvage(import, fault));
    input_close(input);
    return done &&
           (sts->processors > 0 || failf(fault, "%s: lacks PROCESSORS, which every .sts file has", path));
}

void sts_free(struct sts *sts)
{
    for (size_t i = 0; i < STS_TABLE_COUNT; i++)
        map_free(&sts->by_id[i]);
    array_free(&sts->items);
    arena_free(&sts->names);
}

static const struct sts_item *sts_find(const struct sts *sts, enum sts_table table, int64_t id)
{
    uint32_t index = map_get(&sts->by_id[table], (uint64_t)id);
    return index == MAP_ABSENT ? NULL : &sts->items.items[index];
}

char *sts_name(const struct sts *sts, enum sts_table table, int64_t id)
{
    const struct sts_item *item = sts_find(sts, table, id);
    if (!item)
        return memory_printf("%s %" PRId64, tables[table].noun, id);
    const struct sts_item *chare = table == STS_ENTRY ? sts_find(sts, STS_CHARE, item->detail) : NULL;
    return chare ? memory_printf("%s::%s", chare->name, item->name) : memory_printf("%s", item->name);
}

size_t sts_dimensions(const struct sts *sts, int64_t entry)
{
    const struct sts_item *item = sts_find(sts, STS_ENTRY, entry);
    const struct sts_item *chare = item ? sts_find(sts, STS_CHARE, item->detail) : NULL;
    return chare && chare->detail > 0 ? (size_t)chare->detail : 0;
}
