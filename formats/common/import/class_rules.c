#include "formats/common/import/class_rules.h"

#include <strings.h>

#include "base/text/name_patterns.h"

struct class_rule {
    char *pattern;
    struct name_patterns names;
    enum evt_class category;
};

static bool refuse(const char *text, struct fault *fault)
{
    struct bytes names = {0};
    for (enum evt_class category = 0; category < EVT_CLASS_COUNT; category++) {
        bytes_add(&names, " ", 1);
        bytes_add(&names, evt_class_names[category], strlen(evt_class_names[category]));
    }
    fault_set(fault, FAULT_USAGE, "--class %s: expected PATTERN=CLASS, with one of these classes:%.*s", text,
              (int)names.count, (const char *)names.items);
    array_free(&names);
    return false;
}

bool class_rules_add(struct class_rules *rules, const char *text, struct fault *fault)
{
    const char *equals = strrchr(text, '=');
    enum evt_class category = 0;
    while (equals && category < EVT_CLASS_COUNT && strcasecmp(equals + 1, evt_class_names[category]) != 0)
        category++;
    if (!equals || equals == text || category == EVT_CLASS_COUNT)
        return refuse(text, fault);
    struct class_rule *rule = array_push(&rules->rules);
    rule->pattern = memory_printf("%.*s", (int)(equals - text), text);
    rule->category = category;
    return name_patterns_add(&rule->names, rule->pattern, fault);
}

enum evt_class class_rules_apply(struct class_rules *rules, const char *name, enum evt_class otherwise)
{
    enum evt_class category = otherwise;
    for (size_t i = 0; i < rules->rules.count; i++)
        if (name_patterns_match(&rules->rules.items[i].names, name))
            category = rules->rules.items[i].category;
    return category;
}

void class_rules_note_unused(const struct class_rules *rules, struct evt_trace *trace)
{
    for (size_t i = 0; i < rules->rules.count; i++) {
        const struct class_rule *rule = &rules->rules.items[i];
        char *what = memory_printf("--class rules for '%s', which matches no region", rule->pattern);
        evt_note(trace, EVT_DROPPED, what, !rule->names.list.items[0].has_matched);
        free(what);
    }
}

void class_rules_free(struct class_rules *rules)
{
    for (size_t i = 0; i < rules->rules.count; i++) {
        name_patterns_free(&rules->rules.items[i].names);
        free(rules->rules.items[i].pattern);
    }
    array_free(&rules->rules);
}
