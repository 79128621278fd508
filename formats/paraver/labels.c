#include "formats/paraver/labels.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/paraver/header.h"

enum section { IN_OTHER, IN_STATES, IN_TYPES, IN_VALUES, IN_THREADS, IN_NODES };

/* Takes a line without blanks at its ends. Returns false if it makes no sense. */
typedef bool line_taker(struct prv_labels *labels, enum section *section, const char *line);

static const char *take_number(const char *text, int64_t *number)
{
    const char *end = text ? decimal_signed(text, text + strlen(text), number) : NULL;
    if (!end || (*end && !isblank((unsigned char)*end)))
        return NULL;
    return end + strspn(end, " \t");
}

static bool take_pcf_line(struct prv_labels *labels, enum section *section, const char *line)
{
    if (*line == '#' || strncasecmp(line, "PRECISION", strlen("PRECISION")) == 0)
        return true;
    if (isalpha((unsigned char)*line)) {
        *section = strcasecmp(line, "STATES") == 0                           ? IN_STATES
                   : strcasecmp(line, "EVENT_TYPE") == 0                     ? IN_TYPES
                   : strcasecmp(line, "VALUES") == 0 && *section == IN_TYPES ? IN_VALUES
                                                                             : IN_OTHER;
        array_extend(&labels->has_values, labels->has_values.count + (*section == IN_TYPES));
        return true;
    }
    if (*section == IN_OTHER)
        return true;
    int64_t number = 0;
    const char *label = take_number(*section == IN_TYPES ? take_number(line, &number) : line, &number);
    if (!label)
        return false;
    label = *label ? arena_copy(&labels->texts, label, strlen(label)) : NULL;
    uint32_t list = *section == IN_STATES ? 0 : (uint32_t)labels->has_values.count - 1;
    if (*section == IN_TYPES) {
        uint32_t index = map_number(&labels->type_numbers, (uint64_t)number);
        *array_at(&labels->types, index) = (struct labelled_type){label, list};
    } else {
        int64_t key[] = {list, number};
        uint32_t index = interner_add(&labels->value_keys, key, sizeof key);
        *array_at(&labels->values, index) = label;
        labels->has_values.items[list] = true;
    }
    return true;
}

static bool take_row_line(struct prv_labels *labels, enum section *section, const char *line)
{
    if (strncasecmp(line, "LEVEL", strlen("LEVEL")) == 0 && strcasestr(line, "SIZE"))
        *section = strcasestr(line, "THREAD") ? IN_THREADS : strcasestr(line, "NODE") ? IN_NODES : IN_OTHER;
    else if (*section == IN_THREADS)
        *array_push(&labels->threads) = arena_copy(&labels->texts, line, strlen(line));
    else if (*section == IN_NODES)
        *array_push(&labels->nodes) = arena_copy(&labels->texts, line, strlen(line));
    return true;
}

static bool read_lines(struct prv_labels *labels, const char *path, line_taker *take, struct fault *fault)
{
    struct input *input = input_open(path, fault);
    enum section section = IN_OTHER;
    char *line;
    size_t length;
    while (input && fault->kind == FAULT_NONE &&
           input_line(input, &line, &length, NULL, fault) == STEP_ITEM) {
        if (strlen(line) < length)
            fault_set_at(fault, path, "line", input->line, "this is not plain text: it has a zero byte");
        if (strchr(line, '\r'))
            fault_set_at(fault, path, "line", input->line, LONE_CARRIAGE_RETURN);
        while (length && isblank((unsigned char)line[length - 1]))
            line[--length] = '\0';
        if (length && !take(labels, &section, line + strspn(line, " \t")))
            fault_set_at(fault, path, "line", input->line, "expected a number and its label");
    }
    input_close(input);
    return fault->kind == FAULT_NONE;
}

char *path_beside_prv(const char *prv_path, const char *ending)
{
    const char *stem_end = prv_path + strlen(prv_path);
    for (const char *at = path_name(prv_path); (at = strcasestr(at, ".prv")); at++)
        stem_end = at;
    return memory_printf("%.*s%s", (int)(stem_end - prv_path), prv_path, ending);
}

/* People who compress a trace often compress all of its files. */
static bool read_beside(struct prv_labels *labels, const char *prv_path, const char *ending, line_taker *take,
                        struct fault *fault)
{
    char *plain = path_beside_prv(prv_path, ending);
    char *packed = memory_printf("%s.gz", plain);
    const char *path = access(plain, F_OK) == 0 ? plain : packed;
    bool done = access(path, F_OK) != 0 || read_lines(labels, path, take, fault);
    free(plain);
    free(packed);
    return done;
}

bool prv_labels_read(struct prv_labels *labels, struct import *import, const char *prv_path,
                     struct fault *fault)
{
    array_extend(&labels->has_values, 1);
    bool done =
        (read_beside(labels, prv_path, ".pcf", take_pcf_line, fault) || import_salvage(import, fault)) &&
        (read_beside(labels, prv_path, ".row", take_row_line, fault) || import_salvage(import, fault));
    import_note(import, EVT_NONE, EVT_GUESSED, "the names in traces that have no .pcf file beside them",
                !labels->types.count && !labels->values.count);
    return done;
}

void prv_labels_free(struct prv_labels *labels)
{
    map_free(&labels->type_numbers);
    array_free(&labels->types);
    array_free(&labels->has_values);
    interner_free(&labels->value_keys);
    array_free(&labels->values);
    array_free(&labels->threads);
    array_free(&labels->nodes);
    arena_free(&labels->texts);
}

static const struct labelled_type *find_type(const struct prv_labels *labels, int64_t type)
{
    uint32_t index = map_get(&labels->type_numbers, (uint64_t)type);
    return index == MAP_ABSENT ? NULL : &labels->types.items[index];
}

static const char *label_in_list(const struct prv_labels *labels, uint32_t list, int64_t value)
{
    int64_t key[] = {list, value};
    uint32_t index = interner_find(&labels->value_keys, key, sizeof key);
    return index == MAP_ABSENT ? NULL : labels->values.items[index];
}

const char *label_of_type(const struct prv_labels *labels, int64_t type)
{
    const struct labelled_type *found = find_type(labels, type);
    return found ? found->label : NULL;
}

const char *label_of_value(const struct prv_labels *labels, int64_t type, int64_t value)
{
    const struct labelled_type *found = find_type(labels, type);
    return found ? label_in_list(labels, found->list, value) : NULL;
}

const char *label_of_state(const struct prv_labels *labels, int64_t state)
{
    return label_in_list(labels, 0, state);
}

bool prv_labels_name_values(const struct prv_labels *labels, int64_t type)
{
    const struct labelled_type *found = find_type(labels, type);
    return found && labels->has_values.items[found->list];
}
