#include "analysis/profile/home_paths.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/bytes.h"

enum { DEEPEST_HOMES = 4 };

/* What may stand around a path in a name such as "solve [{/home/ann/a.c} {3,1}]". */
#define AROUND_PATHS " \t\n@()[]{}<>\"'=:,;"

static size_t component_size(const char *component)
{
    return strcspn(component, "/" AROUND_PATHS);
}

static bool holds_homes(const char *component)
{
    static const char *const names[] = {"home", "homes", "user", "users", "u"};
    size_t size = component_size(component);
    while (size && component[size - 1] >= '0' && component[size - 1] <= '9')
        size--;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == size && strncasecmp(component, names[i], size) == 0)
            return true;
    return false;
}

static bool lies_in(const char *path, const char *folder)
{
    size_t size = folder ? strlen(folder) : 0;
    size -= size && folder[size - 1] == '/';
    return size && strncmp(path, folder, size) == 0 && component_size(path + size) == 0;
}

/* What follows the home folder in a path, or NULL if it lies in none. */
static const char *after_home(const char *path)
{
    const char *own = getenv("HOME");
    if (own && lies_in(path, own))
        return path + strlen(own) - (own[strlen(own) - 1] == '/');
    if (lies_in(path, "/root"))
        return path + strlen("/root");
    if (fnmatch("/g/g[0-9]*/*", path, 0) == 0) { /* as at Lawrence Livermore */
        const char *user = strchr(path + strlen("/g/"), '/') + 1;
        return user + component_size(user);
    }
    for (int depth = 0; depth < DEEPEST_HOMES && *path == '/'; depth++) {
        bool is_next = holds_homes(path + 1);
        path += 1 + component_size(path + 1);
        if (!is_next || *path != '/')
            continue;
        if (component_size(path + 1) == 1 && path[2] == '/') /* users are sorted by their initial */
            path += 2;
        return path + 1 + component_size(path + 1);
    }
    return NULL;
}

/* The same for a home folder in the middle of a path, as in HPCToolkit's "src/home/ann/a.c". Here only the
 * most common names count. */
static const char *after_inner_home(const char *path)
{
    bool is_plain = lies_in(path, "/home") || lies_in(path, "/Users") || lies_in(path, "/g");
    const char *rest = is_plain ? after_home(path) : NULL;
    return rest && *rest == '/' ? rest : NULL;
}

char *without_home_paths(const char *text)
{
    struct bytes copy = {0};
    for (bool may_begin = true; *text;) {
        const char *rest = *text != '/' ? NULL : may_begin ? after_home(text) : after_inner_home(text);
        if (!rest || !may_begin)
            bytes_add(&copy, text, 1);
        if (rest)
            bytes_add(&copy, "~", 1);
        may_begin = !rest && strchr(AROUND_PATHS, *text);
        text = rest ? rest : text + 1;
    }
    bytes_add(&copy, "", 1);
    return (char *)copy.items;
}
