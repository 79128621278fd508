#include "engine/known_names.h"

#include "base/files/output.h"

enum { MOST_LISTED = 40 };

void known_names_add(struct known_names *known, const char *name)
{
    interner_add(&known->names, name, strlen(name));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct interned *)a)->bytes, ((const struct interned *)b)->bytes);
}

static void refuse(struct known_names *known, const char *what, const char *wanted, struct fault *fault)
{
    size_t count = known->names.keys.count;
    array_sort(&known->names.keys, compare_names);
    struct output list = {0};
    output_to_memory(&list);
    for (size_t i = 0; i < min_size(count, MOST_LISTED); i++)
        output_printf(&list, "%s%s", i ? ", " : "", known->names.keys.items[i].bytes);
    if (count > MOST_LISTED)
        output_printf(&list, " and %zu more", count - MOST_LISTED);
    output_char(&list, '\0');
    fault_set(fault, FAULT_USAGE, "the trace has no %s '%s'; it has %s", what, wanted,
              count ? (const char *)list.buffer.items : "none");
    output_discard(&list);
}

bool known_names_check(struct known_names *known, const char *what, const char *wanted, struct fault *fault)
{
    bool is_known = !wanted || interner_find(&known->names, wanted, strlen(wanted)) != MAP_ABSENT;
    if (!is_known)
        refuse(known, what, wanted, fault);
    interner_free(&known->names);
    return is_known;
}

bool check_region_patterns(const struct evt_trace *trace, struct name_patterns *patterns, struct fault *fault)
{
    for (size_t row = 0; row < trace->rows.count; row++)
        name_patterns_match(patterns, trace->rows.items[row].name);
    for (size_t i = 0; i < patterns->list.count; i++) {
        if (patterns->list.items[i].has_matched)
            continue;
        struct known_names known = {0};
        for (size_t row = 0; row < trace->rows.count; row++)
            known_names_add(&known, trace->rows.items[row].name);
        return known_names_check(&known, "region", patterns->list.items[i].text, fault);
    }
    return true;
}

const bool *choose_regions(struct chosen_regions *chosen, const struct evt_trace *trace,
                           struct name_patterns *patterns,
                           bool (*by_default)(const struct evt_region *region))
{
    bool *is_chosen = array_reserve(chosen, trace->regions.count);
    for (; chosen->count < trace->regions.count; chosen->count++) {
        const struct evt_region *region = &trace->regions.items[chosen->count];
        is_chosen[chosen->count] = patterns->list.count ? name_patterns_match(patterns, region->name)
                                                        : by_default && by_default(region);
    }
    return is_chosen;
}
