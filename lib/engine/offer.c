#include "engine/offer.h"

#include "base/files/output.h"

enum { MOST_LISTED = 40 };

void offer_add(struct offer *offer, const char *name)
{
    interner_add(&offer->names, name, strlen(name));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct interned *)a)->bytes, ((const struct interned *)b)->bytes);
}

static void refuse(struct offer *offer, const char *what, const char *wanted, struct fault *fault)
{
    size_t count = offer->names.keys.count;
    array_sort(&offer->names.keys, compare_names);
    struct output list = {0};
    output_to_memory(&list);
    for (size_t i = 0; i < min_size(count, MOST_LISTED); i++)
        output_printf(&list, "%s%s", i ? ", " : "", offer->names.keys.items[i].bytes);
    if (count > MOST_LISTED)
        output_printf(&list, " and %zu more", count - MOST_LISTED);
    output_char(&list, '\0');
    fault_set(fault, FAULT_USAGE, "the trace has no %s '%s'; it has %s", what, wanted,
              count ? (const char *)list.buffer.items : "none");
    output_discard(&list);
}

bool offer_take(struct offer *offer, const char *what, const char *wanted, struct fault *fault)
{
    bool is_offered = !wanted || interner_find(&offer->names, wanted, strlen(wanted)) != MAP_ABSENT;
    if (!is_offered)
        refuse(offer, what, wanted, fault);
    interner_free(&offer->names);
    return is_offered;
}

bool offer_regions(const struct evt_trace *trace, const char *const *wanted, size_t count,
                   struct fault *fault)
{
    for (size_t i = 0; i < count; i++) {
        if (evt_find_row(trace, wanted[i]) != EVT_NONE)
            continue;
        struct offer offer = {0};
        for (size_t row = 0; row < trace->rows.count; row++)
            offer_add(&offer, trace->rows.items[row].name);
        return offer_take(&offer, "region", wanted[i], fault);
    }
    return true;
}

bool check_region_patterns(const struct evt_trace *trace, struct name_patterns *patterns, struct fault *fault)
{
    for (size_t row = 0; row < trace->rows.count; row++)
        name_patterns_match(patterns, trace->rows.items[row].name);
    for (size_t i = 0; i < patterns->list.count; i++)
        if (!patterns->list.items[i].has_matched)
            return offer_regions(trace, &patterns->list.items[i].text, 1, fault);
    return true;
}
