#include "report/view.h"

#include "base/text.h"

const struct view *view_named(const struct view *views, const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (text_equals(view->name, name))
            return view;
    return NULL;
}
