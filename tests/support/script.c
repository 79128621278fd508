#include "tests/support/script.h"

#include "base/text/text.h"
#include "evt/writer.h"

enum { MAX_WORDS = 256 };

struct script {
    struct evt_trace *trace;
    struct evt_writer *writer;
    ARRAY(struct evt_track) tracks; /* by location */
    uint32_t location;
    struct interner declared[EVT_TABLE_COUNT]; /* names, numbered as in `ids` */
    ARRAY(uint32_t) ids[EVT_TABLE_COUNT];
    char *words[MAX_WORDS + 1];
    size_t count;
    struct fault *fault;
};

static bool has_word(const struct script *script, const char *word)
{
    for (size_t i = 2; i < script->count; i++)
        if (text_equals(script->words[i], word))
            return true;
    return false;
}

static int find_name(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (names[i] && text_equals(names[i], name))
            return (int)i;
    return -1;
}

static int64_t integer_of(const char *word)
{
    return word ? strtoll(word, NULL, 10) : 0;
}

static uint32_t declare(struct script *script, enum evt_table table, const char *name, uint32_t id)
{
    uint32_t number = interner_add(&script->declared[table], name, strlen(name));
    return *array_at(&script->ids[table], number) = id;
}

static uint32_t named_subject(struct script *script, enum evt_table table, const char *name)
{
    uint32_t number = interner_find(&script->declared[table], name, strlen(name));
    if (number != MAP_ABSENT)
        return script->ids[table].items[number];
    enum evt_class category = text_starts_with(name, "MPI_") ? EVT_CLASS_MPI : EVT_CLASS_USER;
    if (table == EVT_REGIONS)
        return evt_define_region(script->trace, &(struct evt_region){.name = name, .category = category});
    if (table == EVT_COUNTERS)
        return evt_define_counter(script->trace, &(struct evt_counter){.name = name});
    if (table == EVT_COMMUNICATORS)
        return evt_define_communicator(script->trace, &(struct evt_communicator){.name = name});
    return evt_define_name(script->trace, name);
}

static uint32_t subject_of(struct script *script, enum evt_table table, char *word)
{
    if (text_equals(word, "-") || table == EVT_NO_TABLE)
        return EVT_NONE;
    if (table != EVT_PATHS)
        return named_subject(script, table, word);
    uint32_t path = EVT_NONE;
    while (word)
        path = evt_define_path(script->trace, path, named_subject(script, EVT_REGIONS, strsep(&word, "/")));
    return path;
}

static void start_location(struct script *script)
{
    struct evt_location wanted = {.kind = has_word(script, "gpu")      ? EVT_GPU_STREAM
                                          : has_word(script, "metric") ? EVT_METRIC_SOURCE
                                                                       : EVT_THREAD,
                                  .rank = (uint32_t)integer_of(script->words[1]),
                                  .thread = (uint32_t)integer_of(script->words[2]),
                                  .name = "",
                                  .sole_messenger = has_word(script, "sole")};
    for (size_t i = 3; i < script->count; i++) {
        if (text_starts_with(script->words[i], "device="))
            wanted.device = (uint32_t)integer_of(script->words[i] + strlen("device="));
        if (text_starts_with(script->words[i], "host="))
            wanted.host = script->words[i] + strlen("host=");
    }
    uint32_t id = 0;
    while (id < script->tracks.count &&
           evt_compare_locations(&script->trace->locations.items[id], &wanted) != 0)
        id++;
    if (id == script->tracks.count)
        evt_track_open(array_push(&script->tracks), script->writer,
                       evt_define_location(script->trace, &wanted));
    if (has_word(script, "lane")) {
        id = evt_define_lane(script->trace, id);
        evt_track_open(array_push(&script->tracks), script->writer, id);
    }
    script->location = id;
}

/* False if the text is no number. */
static bool parse_number(const char *text, struct evt_value *value)
{
    char *end;
    *value = evt_integer(strtoll(text, &end, 10));
    if (*end)
        *value = evt_real(strtod(text, &end));
    return end > text && !*end;
}

static bool set_field(struct script *script, enum evt_kind kind, union evt_fields *fields, char *word)
{
    const struct evt_kind_info *info = &evt_kinds[kind];
    const char *name = strsep(&word, "=");
    for (unsigned i = 0; word && i < info->field_count; i++) {
        if (!text_equals(info->fields[i].name, name))
            continue;
        struct evt_value value =
            evt_integer(find_name(info->fields[i].choices, info->fields[i].choice_count, word));
        if (value.bits < 0 && !parse_number(word, &value))
            break;
        fields->all[i] = kind == EVT_STATISTIC && i > 0 ? bits_of_real(evt_number(value)) : value.bits;
        if (kind == EVT_COUNTER && value.type == EVT_REAL)
            fields->value.type = EVT_REAL;
        return true;
    }
    return failf(script->fault, "bad field '%s' for %s", name, info->name);
}

static bool add_record(struct script *script, struct evt_track *track)
{
    enum evt_kind kind = EVT_SKIPPED;
    while (kind < EVT_KIND_COUNT && find_name(&evt_kinds[kind].name, 1, script->words[1]) < 0)
        kind++;
    if (kind == EVT_KIND_COUNT)
        return failf(script->fault, "bad statement at '%s'", script->words[0]);
    size_t next = 2;
    uint32_t subject = EVT_NONE;
    if (next < script->count && (!evt_kinds[kind].subject_optional || !strchr(script->words[next], '=')))
        subject = subject_of(script, evt_kinds[kind].table, script->words[next++]);
    if (subject == EVT_NONE && !evt_kinds[kind].subject_optional)
        return failf(script->fault, "the %s at %s lacks its subject", script->words[1], script->words[0]);
    if (!evt_has_fields(kind)) {
        evt_add_bare(track, integer_of(script->words[0]), kind, subject);
        return true;
    }
    union evt_fields *fields = evt_add(track, integer_of(script->words[0]), kind, subject);
    for (; next < script->count; next++)
        if (!set_field(script, kind, fields, script->words[next]))
            return false;
    return true;
}

static void add_attributes(struct script *script, struct evt_track *track)
{
    for (size_t i = 1; i < script->count; i++) {
        char *text = script->words[i];
        uint32_t name = evt_define_name(script->trace, strsep(&text, "="));
        struct evt_value value;
        if (text && parse_number(text, &value))
            evt_add_number(track, name, value);
        else if (text)
            evt_add_text(track, name, EVT_TEXT, text, strlen(text));
    }
}

static void declare_communicator(struct script *script)
{
    uint32_t members[MAX_WORDS];
    struct evt_communicator communicator = {.name = script->words[1], .members = members};
    for (size_t i = 2; i < script->count; i++) {
        if (text_equals(script->words[i], "hidden"))
            communicator.hidden = true;
        else
            members[communicator.size++] = (uint32_t)integer_of(script->words[i]);
    }
    declare(script, EVT_COMMUNICATORS, communicator.name,
            evt_define_communicator(script->trace, &communicator));
}

static bool declare_region(struct script *script)
{
    char **words = script->words;
    int category = find_name(evt_class_names, EVT_CLASS_COUNT, words[2]);
    if (category < 0)
        return failf(script->fault, "bad class for region '%s'", words[1]);
    struct evt_region region = {.name = words[1],
                                .category = (enum evt_class)category,
                                .file = words[3],
                                .module = words[4],
                                .site = words[5],
                                .group = words[6]};
    declare(script, EVT_REGIONS, region.name, evt_define_region(script->trace, &region));
    return true;
}

static bool declare_counter(struct script *script)
{
    int mode = find_name(evt_counter_mode_names, EVT_COUNTER_MODE_COUNT, script->words[2]);
    if (mode < 0)
        return failf(script->fault, "bad mode for counter '%s'", script->words[1]);
    bool at_calls = has_word(script, "at_calls");
    struct evt_counter counter = {.name = script->words[1],
                                  .mode = (enum evt_counter_mode)mode,
                                  .at_calls = at_calls,
                                  .unit = script->words[3 + at_calls]};
    declare(script, EVT_COUNTERS, counter.name, evt_define_counter(script->trace, &counter));
    return true;
}

static void set_flags(struct script *script)
{
    static const char *const names[] = {"matched", "profile",         "unaligned",
                                        "partial", "unrelated_ranks", "numbered"};
    for (size_t i = 1; i < script->count; i++) {
        int bit = find_name(names, COUNT_OF(names), script->words[i]);
        evt_set_flags(script->trace, bit < 0 ? 0 : 1U << bit);
    }
}

static bool run_on_track(struct script *script)
{
    if (script->tracks.count == 0)
        evt_track_open(array_push(&script->tracks), script->writer,
                       evt_define_location(script->trace, &(struct evt_location){0}));
    struct evt_track *track = &script->tracks.items[script->location];
    if (text_equals(script->words[0], "flush"))
        evt_track_flush(track);
    else if (text_equals(script->words[0], "attribute"))
        add_attributes(script, track);
    else
        return add_record(script, track);
    return true;
}

static bool run_statement(struct script *script)
{
    char **words = script->words;
    if (script->count < 2)
        return script->count == 0 || run_on_track(script);
    if (text_equals(words[0], "region"))
        return declare_region(script);
    if (text_equals(words[0], "counter"))
        return declare_counter(script);
    if (text_equals(words[0], "location"))
        start_location(script);
    else if (text_equals(words[0], "communicator"))
        declare_communicator(script);
    else if (text_equals(words[0], "metadata"))
        evt_add_metadata(script->trace, words[3] ? (uint32_t)integer_of(words[3]) : EVT_NONE, words[1],
                         words[2]);
    else if (text_equals(words[0], "flags"))
        set_flags(script);
    else
        return run_on_track(script);
    return true;
}

/* Copies a word to `to` without its quotes. Inside them a backslash keeps the next byte. */
static const char *take_word(const char *at, char **to)
{
    for (bool is_quoted = false; *at && (is_quoted || !strchr(" \t;\n", *at)); at++) {
        if (*at == '"')
            is_quoted = !is_quoted;
        else if (*at == '\\' && is_quoted && at[1])
            *(*to)++ = *++at;
        else
            *(*to)++ = *at;
    }
    *(*to)++ = '\0';
    return at;
}

/* Splits off one statement into `storage`, and returns the text after it. */
static const char *take_statement(struct script *script, const char *at, char *storage)
{
    memset(script->words, 0, sizeof script->words);
    for (script->count = 0; *(at += strspn(at, " \t")) && !strchr(";\n", *at) && script->count < MAX_WORDS;) {
        script->words[script->count++] = storage;
        at = take_word(at, &storage);
    }
    return *at ? at + 1 : at;
}

bool script_to_stream(const char *text, struct output *output, struct fault *fault)
{
    struct script script = {.trace = evt_trace_new(), .fault = fault};
    script.writer = evt_writer_new(output, script.trace, NULL);
    char *storage = memory_zeroed(strlen(text) + 2, 1);
    bool done = true;
    while (done && *text) {
        text = take_statement(&script, text, storage);
        done = run_statement(&script);
    }
    for (size_t i = 0; i < script.tracks.count; i++)
        evt_track_close(&script.tracks.items[i]);
    done = done && evt_writer_finish(script.writer, fault);
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++) {
        interner_free(&script.declared[table]);
        array_free(&script.ids[table]);
    }
    free(storage);
    array_free(&script.tracks);
    evt_writer_free(script.writer);
    evt_trace_free(script.trace);
    return done;
}
