#include "cli/filter_options.h"

#include "base/text/decimal.h"

/* An empty text leaves the edge open. */
static bool parse_edge(const char *text, size_t length, int64_t *edge, struct fault *fault)
{
    char *part = memory_printf("%.*s", (int)length, text);
    bool parsed = !length || cli_duration(part, edge, fault);
    *edge = min_i64(max_i64(*edge, -EVT_TIME_LIMIT), EVT_TIME_LIMIT);
    free(part);
    return parsed;
}

bool cli_window(const char *text, void *target, struct fault *fault)
{
    struct evt_span *window = target;
    const char *colon = strchr(text, ':');
    if (!colon)
        return fail_usage(fault, "'%s' is not a window such as 2s:3s, 500ms: or :1.5s", text);
    *window = filter_keeping_all().window;
    return parse_edge(text, (size_t)(colon - text), &window->start, fault) &&
           parse_edge(colon + 1, strlen(colon + 1), &window->end, fault) &&
           (window->start < window->end ||
            fail_usage(fault, "the window '%s' does not end after it starts", text));
}

/* An empty text leaves the end open. */
static bool parse_step(const char *text, const char *end, int64_t *step)
{
    uint64_t number = 0;
    if (text == end)
        return true;
    if (decimal_unsigned(text, end, &number) != end || number > INT64_MAX)
        return false;
    *step = (int64_t)number;
    return true;
}

bool cli_steps(const char *text, void *target, struct fault *fault)
{
    struct step_range *steps = target;
    const char *colon = strchrnul(text, ':'), *end = text + strlen(text);
    *steps = (struct step_range){true, 0, INT64_MAX};
    bool is_valid = *text && parse_step(text, colon, &steps->first) &&
                    parse_step(*colon ? colon + 1 : text, end, &steps->last) && steps->first <= steps->last;
    return is_valid ||
           fail_usage(fault, "'%s' is not a step such as 5, or a range such as 5:8, 5: or :8", text);
}

bool cli_numbers(const char *text, void *target, struct fault *fault)
{
    return number_set_parse(target, text, fault);
}

bool cli_pattern(const char *text, void *target, struct fault *fault)
{
    return name_patterns_add(target, text, fault);
}

bool cli_classes(const char *text, void *target, struct fault *fault)
{
    const char *names[EVT_CLASS_COUNT + 1] = {0};
    memcpy(names, evt_class_names, sizeof evt_class_names);
    return cli_choose_many(text, names, target, fault);
}

static bool set_landmark(struct landmark *landmark, const char *text, bool at_call_end, struct fault *fault)
{
    if (landmark->regions.list.count)
        return fail_usage(fault, "that end of the window is already given by '%s'",
                          landmark->regions.list.items[0].text);
    landmark->at_call_end = at_call_end;
    return name_patterns_add(&landmark->regions, text, fault);
}

bool cli_call_start(const char *text, void *target, struct fault *fault)
{
    return set_landmark(target, text, false, fault);
}

bool cli_call_end(const char *text, void *target, struct fault *fault)
{
    return set_landmark(target, text, true, fault);
}

bool cli_length(const char *text, void *target, struct fault *fault)
{
    return cli_duration(text, target, fault) &&
           (*(int64_t *)target >= 0 || fail_usage(fault, "'%s' is negative", text));
}
