#include "analysis/profile/labels.h"

#include "base/text/text.h"
#include "engine/call_site.h"

/* Where a label's text is kept. */
struct label_source {
    uint32_t index : 31; /* of a row of the trace, or of a label that was made */
    uint32_t is_made : 1;
};

/* `known` is 0 until the label has a number, and then that number plus one. The caller holds the lock. */
static uint32_t number_once(struct row_labels *labels, uint32_t *known, struct label_source source)
{
    if (!*known) {
        *array_push(&labels->sources) = source;
        *known = (uint32_t)labels->sources.count;
    }
    return *known - 1;
}

uint32_t row_labels_add(struct row_labels *labels, const struct row_label *label)
{
    struct bytes key = {0};
    bytes_add_text(&key, label->name);
    bytes_add_text(&key, label->site);
    pthread_mutex_lock(&labels->lock);
    uint32_t index = interner_add(&labels->keys, key.items, key.count);
    struct row_label *made = array_at(&labels->made, index);
    made->name = labels->keys.keys.items[index].bytes;
    made->site = label->site && *label->site ? made->name + strlen(made->name) + 1 : NULL;
    made->category = label->category > made->category ? label->category : made->category;
    uint32_t number = number_once(labels, array_at(&labels->of_made, index),
                                  (struct label_source){index & INT32_MAX, true});
    pthread_mutex_unlock(&labels->lock);
    array_free(&key);
    return number;
}

uint32_t row_labels_add_region(struct row_labels *labels, const struct evt_region *region, bool with_site)
{
    char *site = with_site ? call_site_name(region) : NULL;
    if (site || text_equals(region->name, OUTSIDE_CALLS)) {
        uint32_t number = row_labels_add(labels, &(struct row_label){region->name, site, region->category});
        free(site);
        return number;
    }
    pthread_mutex_lock(&labels->lock);
    uint32_t number = number_once(labels, array_at(&labels->of_rows, region->row),
                                  (struct label_source){region->row & INT32_MAX});
    pthread_mutex_unlock(&labels->lock);
    return number;
}

struct row_label row_label_at(const struct row_labels *labels, const struct evt_trace *trace, uint32_t number)
{
    struct label_source source = labels->sources.items[number];
    if (source.is_made)
        return labels->made.items[source.index];
    const struct evt_row_name *row = &trace->rows.items[source.index];
    return (struct row_label){.name = row->name, .category = row->category};
}

char *name_with_site(const char *name, const char *site)
{
    return memory_printf("%s%s%s", name, site ? " " : "", site ? site : "");
}

int compare_names_and_sites(const char *a_name, const char *a_site, const char *b_name, const char *b_site)
{
    int order = strcmp(a_name, b_name);
    return order ? order : strcmp(a_site ? a_site : "", b_site ? b_site : "");
}

void row_labels_free(struct row_labels *labels)
{
    array_free(&labels->sources);
    array_free(&labels->of_rows);
    array_free(&labels->of_made);
    interner_free(&labels->keys);
    array_free(&labels->made);
}
