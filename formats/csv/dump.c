/* Reads what `evt-dump -f csv` or `-f tsv` writes, so that records can be edited in other tools and read
 * back.
 *
 *     time_ns,rank,thread,lane,location,kind,name,class,value,peer,tag,bytes,fields
 *     100,0,0,0,thread,enter,MPI_Send,mpi,,,,,
 *     110,0,0,0,thread,send,world,,,1,7,64,peer=1 tag=7 bytes=64 request=0 nonblocking=0 sequence=1
 */
#include <strings.h>

#include "analysis/info/dump_definitions.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/common/import/region_cache.h"
#include "formats/common/timeline/location_slots.h"
#include "formats/csv/rows.h"

#define PATH_SEPARATOR " > "

enum column {
    TIME,
    RANK,
    THREAD,
    LANE,
    LOCATION,
    KIND,
    NAME,
    CLASS,
    FIELDS,
    DEVICE,
    DEFINITION,
    FLAGS,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"timens",   "rank",   "thread",     "lane",
                                                       "location", "kind",   "name",       "class",
                                                       "fields",   "device", "definition", "flags"};

struct dump {
    struct import *import;
    uint32_t file;
    size_t columns[COLUMN_COUNT];
    struct timeline *timeline;
    struct location_slots slots;
    struct region_cache regions[EVT_CLASS_COUNT];
    const char *kind_names[EVT_KIND_COUNT];
    struct bytes name, fields, definition;
    /* A key says whether it is a communicator or a counter, and then holds its name and definition. */
    struct interner subject_keys;
    ARRAY(uint32_t) subjects;
    struct bytes subject_key;
    uint32_t last_slot; /* of the record that an attribute would belong to */
    int64_t last_time;
    uint64_t lone_attributes;
};

struct dumped {
    int64_t time;
    uint32_t slot, subject;
    enum evt_kind kind;
    union evt_fields fields;
    const char *text; /* the text of an attribute */
};

static bool is_header(const struct rows *rows)
{
    return rows_column(rows, column_names[TIME]) != NO_COLUMN &&
           rows_column(rows, column_names[KIND]) != NO_COLUMN &&
           rows_column(rows, column_names[RANK]) != NO_COLUMN &&
           rows_column(rows, column_names[NAME]) != NO_COLUMN;
}

static bool take_columns(void *context, struct rows *rows, struct fault *fault)
{
    (void)fault;
    struct dump *dump = context;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        dump->columns[i] = rows_column(rows, column_names[i]);
    return true;
}

/* Takes off the quote that keeps spreadsheets from seeing a formula, and the escapes of TSV. */
static char *plain_text(const struct rows *rows, size_t column, struct bytes *text)
{
    static const char escapes[] = "tnr\\";
    const char *at = rows_cell(rows, column).text;
    bool has_escapes = rows->separator == '\t';
    text->count = 0;
    bytes_add_text(text, at);
    char *start = (char *)text->items;
    char *to = start;
    for (; *at; at++) {
        const char *escape = has_escapes && *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        *to++ = *(escape ? &"\t\n\r\\"[escape - escapes] : at);
        at += escape != NULL;
    }
    *to = '\0';
    const char *guarded = start + strspn(start, "'");
    return start + (guarded > start && *guarded && strchr(has_escapes ? "=+-@\t\r\"" : "=+-@\t\r", *guarded));
}

static bool find_word(const char *word, size_t size, const char *const *words, size_t count, int64_t *index)
{
    for (*index = 0; (size_t)*index < count; ++*index)
        if (words[*index] && strlen(words[*index]) == size && strncasecmp(words[*index], word, size) == 0)
            return true;
    return false;
}

/* An empty cell stands for the first choice. */
static bool read_choice(const struct rows *rows, size_t column, const char *const *words, size_t count,
                        int64_t *index, struct fault *fault)
{
    struct cell cell = rows_cell(rows, column);
    *index = 0;
    return cell.size == 0 || find_word(cell.text, cell.size, words, count, index) ||
           rows_refuse(rows, column, "a word that evt-dump writes", fault);
}

static bool read_id(const struct rows *rows, size_t column, int64_t *id, struct fault *fault)
{
    return rows_number(rows, column, 0, id, fault) &&
           ((*id >= 0 && *id < EVT_MAX_RANKS) ||
            rows_refuse(rows, column, "a number from 0 to 16777215", fault));
}

static bool read_slot(struct dump *dump, const struct rows *rows, uint32_t *slot, struct fault *fault)
{
    const size_t *columns = dump->columns;
    struct location_key key = {0};
    if (!read_id(rows, columns[RANK], &key.process, fault) ||
        !read_id(rows, columns[THREAD], &key.thread, fault) ||
        !read_id(rows, columns[LANE], &key.lane, fault) ||
        !read_id(rows, columns[DEVICE], &key.device, fault) ||
        !read_choice(rows, columns[LOCATION], evt_location_kind_names, EVT_LOCATION_KIND_COUNT, &key.kind,
                     fault))
        return false;
    *slot = location_slots_find(&dump->slots, &key);
    return dump->import->path_count == 1 ||
           import_claim_rank(dump->import, (uint32_t)key.process, 0, dump->import->paths[dump->file], fault);
}

/* Returns whether a < is part of "operator<" or "operator<<". */
static bool ends_in_operator(const char *start, const char *end)
{
    static const char word[] = "operator";
    end -= end > start && end[-1] == '<';
    return (size_t)(end - start) >= strlen(word) && text_starts_with(end - strlen(word), word);
}

/* Returns the length of a path's first name. The separator may also close a C++ template, as in
 * "list<vector<int> > f". */
static size_t first_name_size(const char *names)
{
    const char *at = names;
    for (size_t depth = 0; *at && (depth || !text_starts_with(at, PATH_SEPARATOR)); at++) {
        if (*at == '<' && !ends_in_operator(names, at))
            depth++;
        else if (*at == '>' && depth)
            depth--;
    }
    return (size_t)(at - names);
}

static uint32_t define_path(struct dump *dump, const char *names)
{
    for (uint32_t path = EVT_NONE;; names += strlen(PATH_SEPARATOR)) {
        size_t size = first_name_size(names);
        uint32_t region = region_cache_find(&dump->regions[EVT_CLASS_USER], names, size);
        path = evt_define_path(dump->import->trace, path, region);
        names += size;
        if (!*names)
            return path;
    }
}

/* Moves past "KEY=NUMBER" and the blanks after it. */
static bool take_setting(const char **text, const char *key, int64_t *value)
{
    const char *end = *text + strcspn(*text, " ");
    bool is_there = text_starts_with(*text, key) && decimal_scaled(*text + strlen(key), end, 0, value) == end;
    *text = end + strspn(end, " ");
    return is_there;
}

/* Moves past the mark and the rank after it, if the mark is there. Returns false if no rank follows. */
static bool take_rank(const char **text, char mark, uint64_t *rank)
{
    if (**text != mark)
        return true;
    *text = decimal_unsigned(*text + 1, strchr(*text, '\0'), rank);
    return *text && *rank < EVT_MAX_RANKS;
}

/* This function and the next return EVT_NONE if the definition is not as dump_definitions.h shows it. */
static uint32_t define_communicator(struct evt_trace *trace, const char *name, const char *text)
{
    struct evt_communicator communicator = {.name = name};
    ARRAY(uint32_t) members = {0};
    int64_t hidden = 0;
    bool is_valid = !*text || (take_setting(&text, "identity=", &communicator.identity) &&
                               take_setting(&text, "hidden=", &hidden) && text_starts_with(text, "members="));
    for (text = strchrnul(text, '='); is_valid && *text && text[1];) {
        uint64_t first = 0, step = 1;
        is_valid = (*text == '=' || *text == ',') && take_rank(&text, *text, &first);
        uint64_t last = first;
        is_valid = is_valid && take_rank(&text, '-', &last) && take_rank(&text, '/', &step) && step > 0 &&
                   members.count + (last - first) / step < EVT_MAX_RANKS && last >= first;
        for (uint64_t rank = first; is_valid && rank <= last; rank += step)
            *array_push(&members) = (uint32_t)rank;
    }
    communicator.hidden = hidden != 0;
    communicator.members = members.items;
    communicator.size = (uint32_t)members.count;
    uint32_t id = is_valid ? evt_define_communicator(trace, &communicator) : EVT_NONE;
    array_free(&members);
    return id;
}

static uint32_t define_counter(struct evt_trace *trace, const char *name, const char *text)
{
    if (!*text)
        return evt_define_counter(trace, &(struct evt_counter){.name = name});
    int64_t mode = 0, at_calls = 0;
    const char *word = text_starts_with(text, "mode=") ? text + strlen("mode=") : "";
    size_t size = strcspn(word, " ");
    text = word + size + strspn(word + size, " ");
    if (!find_word(word, size, evt_counter_mode_names, EVT_COUNTER_MODE_COUNT, &mode) ||
        !take_setting(&text, "at_calls=", &at_calls) || !text_starts_with(text, "unit="))
        return EVT_NONE;
    return evt_define_counter(trace, &(struct evt_counter){.name = name,
                                                           .unit = text + strlen("unit="),
                                                           .mode = (enum evt_counter_mode)mode,
                                                           .at_calls = at_calls != 0});
}

static bool read_defined_subject(struct dump *dump, const struct rows *rows, const char *name,
                                 struct dumped *record, struct fault *fault)
{
    const char *definition = plain_text(rows, dump->columns[DEFINITION], &dump->definition);
    bool is_counter = evt_kinds[record->kind].table == EVT_COUNTERS;
    struct bytes *key = &dump->subject_key;
    key->count = 0;
    bytes_add(key, &is_counter, sizeof is_counter);
    bytes_add(key, name, strlen(name) + 1);
    bytes_add(key, definition, strlen(definition));
    uint32_t number = interner_add(&dump->subject_keys, key->items, key->count);
    if (number == dump->subjects.count)
        *array_push(&dump->subjects) =
            (is_counter ? define_counter : define_communicator)(dump->import->trace, name, definition);
    record->subject = dump->subjects.items[number];
    return record->subject != EVT_NONE ||
           rows_refuse(rows, dump->columns[DEFINITION], "a definition as evt-dump writes it", fault);
}

static void read_flags(struct dump *dump, const struct rows *rows)
{
    const char *words = rows_cell(rows, dump->columns[FLAGS]).text;
    for (const struct dump_flag *flag = dump_flags; *words && flag->word; flag++)
        if (!(dump->import->trace->flags & flag->flag) && strcasestr(words, flag->word))
            evt_set_flags(dump->import->trace, flag->flag);
}

static uint32_t define_subject(struct dump *dump, enum evt_table table, const char *name, int64_t category)
{
    struct evt_trace *trace = dump->import->trace;
    switch (table) {
    case EVT_REGIONS:
        return region_cache_find(&dump->regions[category], name, strlen(name));
    case EVT_NAMES:
        return evt_define_name(trace, name);
    case EVT_PATHS:
        return define_path(dump, name);
    default:
        return EVT_NONE;
    }
}

static bool read_field(const char *text, const char *end, unsigned field, struct dumped *record)
{
    const struct evt_field_info *info = &evt_kinds[record->kind].fields[field];
    int64_t *value = &record->fields.all[field];
    if (info->choices)
        return find_word(text, (size_t)(end - text), info->choices, info->choice_count, value);
    char *stop;
    switch (evt_field_type(record->kind, &record->fields, field)) {
    case EVT_INTEGER:
        return decimal_scaled(text, end, 0, value) == end;
    case EVT_UNSIGNED:
        return decimal_unsigned(text, end, (uint64_t *)value) == end;
    case EVT_REAL:
        *value = bits_of_real(strtod(text, &stop));
        return stop == end && stop > text;
    default:
        record->text = text;
        return true;
    }
}

/* Reads "name=value" for each of the kind's fields, in their order. A text is the last, and may hold
 * blanks. */
static bool read_fields(const char *text, struct dumped *record)
{
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    for (unsigned field = 0; field < info->field_count; field++) {
        size_t size = strlen(info->fields[field].name);
        text += strspn(text, " ");
        if (info->fields[field].is_optional && !*text)
            break;
        if (strncmp(text, info->fields[field].name, size) != 0 || text[size] != '=')
            return false;
        text += size + 1;
        const char *end = text + strcspn(text, " ");
        if (!read_field(text, end, field, record))
            return false;
        text = end;
    }
    return record->text || !*text;
}

static void add_attribute(struct dump *dump, const struct dumped *record)
{
    if (record->slot != dump->last_slot || record->time != dump->last_time)
        dump->lone_attributes++;
    else if (record->text)
        timeline_text(dump->timeline, record->subject, (enum evt_value_type)record->fields.value.type,
                      record->text, strlen(record->text));
    else
        timeline_number(dump->timeline, record->subject, record->fields.value);
}

static void add_record(struct dump *dump, const struct dumped *record)
{
    if (record->kind >= EVT_ROW && record->kind <= EVT_STATISTIC)
        evt_set_flags(dump->import->trace, EVT_PROFILE);
    union evt_fields *fields =
        timeline_point(dump->timeline, record->slot, record->time, record->kind, record->subject);
    if (fields)
        *fields = record->fields;
    dump->last_slot = record->slot;
    dump->last_time = record->time;
}

static bool take_row(void *context, struct rows *rows, struct fault *fault)
{
    struct dump *dump = context;
    const size_t *columns = dump->columns;
    struct dumped record = {0};
    int64_t kind;
    int64_t category;
    if (!rows_time(rows, (struct measure){columns[TIME], 0}, &record.time, fault) ||
        !read_choice(rows, columns[KIND], dump->kind_names, EVT_KIND_COUNT, &kind, fault) ||
        !read_choice(rows, columns[CLASS], evt_class_names, EVT_CLASS_COUNT, &category, fault))
        return false;
    record.kind = (enum evt_kind)kind;
    if (kind == EVT_SKIPPED)
        return rows_refuse(rows, columns[KIND], "a kind of record", fault);
    if (!read_fields(plain_text(rows, columns[FIELDS], &dump->fields), &record))
        return rows_refuse(rows, columns[FIELDS], "this kind's fields as evt-dump writes them", fault);
    if (!read_slot(dump, rows, &record.slot, fault))
        return false;
    const char *name = plain_text(rows, columns[NAME], &dump->name);
    enum evt_table table = !*name && evt_kinds[kind].subject_optional ? EVT_NO_TABLE : evt_kinds[kind].table;
    if (table != EVT_COUNTERS && table != EVT_COMMUNICATORS)
        record.subject = define_subject(dump, table, name, category);
    else if (!read_defined_subject(dump, rows, name, &record, fault))
        return false;
    read_flags(dump, rows);
    if (kind == EVT_ATTRIBUTE)
        add_attribute(dump, &record);
    else
        add_record(dump, &record);
    return true;
}

static void describe(void *context, const struct location_key *key, struct location_description *description)
{
    (void)context;
    description->rank = (uint32_t)key->process;
    description->keeps_thread = true;
}

static bool read_files(struct dump *dump, struct fault *fault)
{
    static const struct rows_reader reader = {is_header, "the columns time_ns, rank, kind and name",
                                              take_columns, take_row};
    struct import *import = dump->import;
    for (; dump->file < import->path_count; dump->file++)
        if (!rows_read(import, import->paths[dump->file], &reader, dump, fault))
            return false;
    import_note(import, EVT_NONE, EVT_DROPPED, "attributes that follow no record of theirs",
                dump->lone_attributes);
    return location_slots_write(&dump->slots, describe, NULL, import, dump->timeline, 0, fault);
}

static bool read_dumps(struct import *import, struct fault *fault)
{
    struct dump dump = {.import = import, .timeline = timeline_new(import), .last_slot = EVT_NONE};
    for (unsigned i = 0; i < EVT_CLASS_COUNT; i++)
        dump.regions[i] = (struct region_cache){.import = import, .category = i};
    for (size_t i = 0; i < EVT_KIND_COUNT; i++)
        dump.kind_names[i] = evt_kinds[i].name;
    bool done = read_files(&dump, fault);
    for (size_t i = 0; i < EVT_CLASS_COUNT; i++)
        region_cache_free(&dump.regions[i]);
    timeline_free(dump.timeline);
    location_slots_free(&dump.slots);
    array_free(&dump.name);
    array_free(&dump.fields);
    array_free(&dump.definition);
    interner_free(&dump.subject_keys);
    array_free(&dump.subjects);
    array_free(&dump.subject_key);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    return rows_probe(candidate, is_header) ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_evt_csv = {
    .name = "evt-csv",
    .summary = "the CSV or TSV of evt-dump",
    .probe = probe,
    .read = read_dumps,
};
