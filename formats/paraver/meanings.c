#include "formats/paraver/meanings.h"

#include <inttypes.h>
#include <strings.h>

#include "base/hash.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/classify.h"

/* Extrae reserves this range of types for itself. For functions and lines, its values below FIRST_RESOLVED
 * mean "unresolved". */
enum { FIRST_EXTRAE_TYPE = 30000000, LAST_EXTRAE_TYPE = 89999999, FIRST_RESOLVED = 3 };

/* The first row that fits counts. Without a name, a call is named by its value's label. */
static const struct rule {
    int64_t first, last;
    enum meaning_kind kind;
    enum evt_class category;
    const char *name;
    int64_t value; /* if not 0, the only value that the row makes a call of */
} rules[] = {
    {TYPE_MPI_POINT_TO_POINT, TYPE_MPI_IO, MEANS_PHASE, EVT_CLASS_MPI},
    {TYPE_BYTES_SENT, TYPE_COMMUNICATOR, MEANS_COLLECTIVE},
    {TYPE_CALLER + 1, TYPE_CALLER + MOST_CALLERS, MEANS_CALLER},
    {TYPE_CALLER_LINE + 1, TYPE_CALLER_LINE + MOST_CALLERS, MEANS_CALLER},
    {TYPE_SAMPLED, TYPE_SAMPLED + 99, MEANS_SAMPLE},
    {TYPE_APPLICATION, TYPE_APPLICATION, MEANS_APPLICATION},
    {TYPE_TRACING, TYPE_TRACING, MEANS_TRACING},
    {40000003, 40000005, MEANS_PHASE, EVT_CLASS_IO},
    {TYPE_USER_FUNCTION, 60000020, MEANS_NESTED_CALL},
    {60000018, 60000018, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK},
    {60000023, 60000023, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK},
    {60000001, 60000001, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK, "!$omp parallel"},
    {60000002, 60000002, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK, "!$omp worksharing"},
    {60000005, 60000005, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WAIT, "!$omp barrier"},
    {60000006, 60000007, MEANS_PHASE, EVT_CLASS_OPENMP_WAIT, "!$omp critical", 3},
    {60000006, 60000007, MEANS_PHASE, EVT_CLASS_OPENMP_WORK, "!$omp end critical", 5},
    {60000011, 60000011, MEANS_PHASE, EVT_CLASS_OPENMP_WORK, "!$omp dispatch"},
    {60000016, 60000016, MEANS_PHASE, EVT_CLASS_OPENMP_WAIT, "!$omp implicit barrier", 1},
    {60000016, 60000016, MEANS_PHASE, EVT_CLASS_OPENMP_WORK, "!$omp end nowait", 2},
    {60000021, 60000021, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK, "!$omp create task"},
    {60000022, 60000022, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WAIT, "!$omp taskwait"},
    {60000033, 60000033, MEANS_PHASE, EVT_CLASS_OPENMP_WAIT, "!$omp ordered", 3},
    {60000024, 60000032, MEANS_NOTHING},
    {60000100, 60000199, MEANS_NOTHING},
    {TYPE_CALLER, LAST_EXTRAE_TYPE, MEANS_NOTHING},
    {FIRST_EXTRAE_TYPE, 39999999, MEANS_NOTHING},
    /* Extrae's newer OpenMP types. Only the functions are taken, and states tell the rest. */
    {60012, 60012, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK},
    {60018, 60018, MEANS_NESTED_CALL, EVT_CLASS_OPENMP_WORK},
    {60000, 60019, MEANS_NOTHING},
};

/* With a value of 0, any row of the type fits. Users may have taken the low numbers for their own types. */
static const struct rule *find_rule(const struct prv_labels *labels, int64_t type, int64_t value)
{
    const char *label = label_of_type(labels, type);
    if (type < FIRST_EXTRAE_TYPE && !(label && strstr(label, "OpenMP")))
        return NULL;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (type >= rule->first && type <= rule->last && (!value || !rule->value || value == rule->value))
            return rule;
    return NULL;
}

/* Hardware counters have three ranges of types, each followed by a range for their absolute values. The types
 * from 45000000 lie inside one of them, but measure the use of resources. */
static bool is_hardware_counter(int64_t type)
{
    return type >= TYPE_PRESET_COUNTER && type < 48000000 && type / 1000 != 45000;
}

/* Nothing in a trace says whether a type is a call or a number, so its labels decide. */
static enum meaning_kind guess_kind(const struct prv_labels *labels, int64_t type)
{
    if (type < FIRST_EXTRAE_TYPE || type > LAST_EXTRAE_TYPE)
        return prv_labels_name_values(labels, type) ? MEANS_PHASE : MEANS_COUNTER;
    const char *zero = label_of_value(labels, type, 0), *label = label_of_type(labels, type);
    if (zero && (strcasecmp(zero, "End") == 0 || text_starts_with(zero, "Outside")))
        return label && strstr(label, " line") ? MEANS_NOTHING : MEANS_PHASE;
    bool is_number = label && type >= TYPE_PRESET_COUNTER && !prv_labels_name_values(labels, type);
    return is_hardware_counter(type) || is_number ? MEANS_COUNTER : MEANS_NOTHING;
}

static char *name_of_type(const struct prv_labels *labels, int64_t type)
{
    const char *label = type == TYPE_OF_STATES ? "state" : label_of_type(labels, type);
    return label ? memory_printf("%s", label) : memory_printf("type %" PRId64, type);
}

static uint32_t define_counter(struct meanings *meanings, int64_t type)
{
    char *name = name_of_type(meanings->labels, type);
    struct evt_counter counter = {.name = name, .at_calls = is_hardware_counter(type)};
    if (counter.at_calls) {
        char *description = name + strcspn(name, "[(");
        if (*description && description > name && description[-1] == ' ')
            description[-1] = '\0';
        counter.mode = type / 1000000 % 2 ? EVT_TOTAL : EVT_INCREMENT;
    }
    uint32_t id = evt_define_counter(meanings->import->trace, &counter);
    free(name);
    return id;
}

struct meaning meanings_learn(struct meanings *meanings, int64_t type)
{
    const struct rule *rule = find_rule(meanings->labels, type, 0);
    struct meaning meaning = {type, rule ? rule->kind : guess_kind(meanings->labels, type)};
    if (meaning.kind == MEANS_COUNTER)
        meaning.id = define_counter(meanings, type);
    else if (meaning.kind == MEANS_NESTED_CALL || meaning.kind == MEANS_PHASE)
        meaning.id = ++meanings->call_type_count;
    map_put(&meanings->type_numbers, (uint64_t)type, (uint32_t)meanings->types.count);
    return *array_push(&meanings->types) = meaning;
}

/* Extrae shortens a long label as "__deck_M..ead_deck [__deck_MOD_read_deck]". The caller frees the result.
 */
static char *whole_label(const char *label)
{
    const char *bracket = strstr(label, "..") && text_ends_with(label, "]") ? strstr(label, " [") : NULL;
    return bracket ? memory_printf("%.*s", (int)strlen(bracket) - 3, bracket + 2)
                   : memory_printf("%s", label);
}

/* Returns "solve at solver.c:12", where the line's label is "12 (solver.c, program)". */
static void write_frame(struct output *site, const char *function_label, const char *line_label)
{
    char *function = whole_label(function_label), *line = whole_label(line_label);
    const char *file = strstr(line, " (");
    output_printf(site, "%s%s", site->buffer.count ? "\n" : "", function);
    if (file && *line != '0')
        output_printf(site, " at %.*s:%.*s", (int)strcspn(file + 2, ",)"), file + 2, (int)(file - line),
                      line);
    free(function);
    free(line);
}

static void write_site(struct output *site, const struct prv_labels *labels, const struct callers *callers)
{
    for (int i = 0; callers && i < MOST_CALLERS; i++) {
        const char *function = label_of_value(labels, TYPE_CALLER + 1 + i, callers->functions[i]);
        const char *line = label_of_value(labels, TYPE_CALLER_LINE + 1 + i, callers->lines[i]);
        if (function && callers->functions[i] >= FIRST_RESOLVED)
            write_frame(site, function, line ? line : "");
    }
    output_char(site, '\0');
}

static char *name_of_value(const struct prv_labels *labels, int64_t type, int64_t value)
{
    const char *label =
        type == TYPE_OF_STATES ? label_of_state(labels, value) : label_of_value(labels, type, value);
    if (!label && type == TYPE_OF_STATES && value >= 0 && value < STATE_COUNT)
        label = extrae_states[value].label;
    if (label)
        return strcasecmp(label, "Begin") == 0 ? name_of_type(labels, type) : memory_printf("%s", label);
    char *name = type >= TYPE_MPI_POINT_TO_POINT && type <= TYPE_MPI_IO ? extrae_mpi_name(value) : NULL;
    char *type_name = name_of_type(labels, type);
    name = name ? name : memory_printf("%s %" PRId64, type_name, value);
    free(type_name);
    return name;
}

static enum evt_class class_of_function(const struct prv_labels *labels, int64_t value)
{
    const char *name = label_of_value(labels, TYPE_OF_CLASSES, value);
    const char *type_label = label_of_type(labels, TYPE_OF_CLASSES);
    if (name && type_label && text_equals(type_label, LABEL_OF_CLASSES))
        for (enum evt_class category = EVT_CLASS_USER; category < EVT_CLASS_COUNT; category++)
            if (text_equals(name, evt_class_names[category]))
                return category;
    return EVT_CLASS_USER;
}

static struct callee define_callee(struct meanings *meanings, int64_t type, int64_t value,
                                   const struct callers *callers)
{
    const struct rule *rule = find_rule(meanings->labels, type, value);
    if (!rule && find_rule(meanings->labels, type, 0))
        return (struct callee){EVT_NONE};
    char *name = name_of_value(meanings->labels, type, value);
    struct output site;
    output_to_memory(&site);
    write_site(&site, meanings->labels, callers);
    struct evt_region region = {.name = rule && rule->name ? rule->name : name,
                                .category = rule ? rule->category : EVT_CLASS_USER,
                                .group =
                                    type == TYPE_OF_STATES ? "state" : label_of_type(meanings->labels, type),
                                .site = (const char *)site.buffer.items};
    if (type == TYPE_USER_FUNCTION)
        region.category = class_of_function(meanings->labels, value);
    for (size_t i = 0; type == TYPE_OF_STATES && i < STATE_COUNT; i++)
        if (strcasecmp(name, extrae_states[i].label) == 0)
            region.category = extrae_states[i].category;
    struct callee callee = {import_region(meanings->import, &region), classify_region(&region),
                            mpi_routine_named(region.name)};
    output_discard(&site);
    free(name);
    return callee;
}

const struct callee *callee_of(struct meanings *meanings, int64_t type, int64_t value,
                               const struct callers *callers)
{
    uint64_t key = map_pair((uint32_t)type, (uint32_t)value);
    if (callers || type != (int32_t)type || value != (int32_t)value) {
        uint64_t facts[] = {(uint64_t)type, (uint64_t)value,
                            callers ? hash_bytes(callers, sizeof *callers) : 0};
        key = hash_bytes(facts, sizeof facts);
    }
    uint32_t number = map_number(&meanings->callee_numbers, key);
    if (number == meanings->callees.count)
        *array_push(&meanings->callees) = define_callee(meanings, type, value, callers);
    return &meanings->callees.items[number];
}

void meanings_free(struct meanings *meanings)
{
    map_free(&meanings->type_numbers);
    map_free(&meanings->callee_numbers);
    array_free(&meanings->types);
    array_free(&meanings->callees);
}
