/* Even numbers stand for rows of the trace, and odd ones for labels that were made. */
#include "analysis/profile/labels.h"

#include "base/text/text.h"
#include "engine/call_site.h"

uint32_t row_labels_add(struct row_labels *labels, const struct row_label *label)
{
    struct bytes key = {0};
    bytes_add_text(&key, label->name);
    bytes_add_text(&key, label->site);
    pthread_mutex_lock(&labels->lock);
    uint32_t number = interner_add(&labels->keys, key.items, key.count);
    struct row_label *made = array_at(&labels->made, number);
    made->name = labels->keys.keys.items[number].bytes;
    made->site = label->site && *label->site ? made->name + strlen(made->name) + 1 : NULL;
    made->category = label->category > made->category ? label->category : made->category;
    pthread_mutex_unlock(&labels->lock);
    array_free(&key);
    return 2 * number + 1;
}

uint32_t row_labels_add_region(struct row_labels *labels, const struct evt_region *region, bool with_site)
{
    char *site = with_site ? call_site_name(region) : NULL;
    if (!site && !text_equals(region->name, OUTSIDE_CALLS))
        return 2 * region->row;
    uint32_t number = row_labels_add(labels, &(struct row_label){region->name, site, region->category});
    free(site);
    return number;
}

struct row_label row_label_at(const struct row_labels *labels, const struct evt_trace *trace, uint32_t number)
{
    if (number % 2)
        return labels->made.items[number / 2];
    const struct evt_row_name *row = &trace->rows.items[number / 2];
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
    interner_free(&labels->keys);
    array_free(&labels->made);
}
