#include "analysis/view.h"

#include "base/text/text.h"

const struct view *view_named(const struct view *views, const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (text_equals(view->name, name))
            return view;
    return NULL;
}

void view_add_place_columns(struct table *table, enum view_by by)
{
    if (by != BY_DEFAULT)
        table_add_column(table, "rank", COLUMN_ID, 0);
    if (by == BY_DEVICE)
        table_add_column(table, "device", COLUMN_ID, 0);
    if (by == BY_THREAD) {
        table_add_column(table, "thread", COLUMN_ID, 0);
        table_add_column(table, "thread_name", COLUMN_TEXT, COLUMN_SPARSE);
    }
}

void view_add_place(struct table *table, enum view_by by, const struct place *place)
{
    if (by != BY_DEFAULT)
        table_integer(table, place->rank);
    if (by == BY_DEVICE)
        table_integer_if(table, place->device != EVT_NONE, place->device);
    if (by == BY_THREAD) {
        table_integer(table, place->thread);
        table_text(table, *place->name ? place->name : NULL);
    }
}
