#include "formats/common/detect/detect.h"

#include <ctype.h>

#include "base/text/text.h"
#include "formats/common/detect/own_output.h"

enum { HEAD_SIZE = 64 << 10 };

static void try_format(const struct format *format, const struct candidate *candidate, struct detection *best)
{
    enum recognition holds = format ? format->probe(candidate) : NOT_RECOGNISED;
    if (holds > best->holds) {
        best->format = format;
        best->holds = holds;
    }
}

static void probe(const struct candidate *candidate, const char *name, const struct format *only,
                  struct detection *detection)
{
    try_format(only, candidate, detection);
    for (size_t i = 0; !only && i < format_count && detection->holds != HOLDS_TRACE; i++)
        try_format(formats[i], candidate, detection);
    if (!detection->format)
        detection->advice = describe_near_miss(candidate, name, &detection->miss);
    detection->is_own = is_own_output(candidate, detection->format);
}

/* Damage after the first bytes is ignored here. The reader reports it later, or salvages the file. */
static void probe_input(const char *path, struct input *input, const struct format *only,
                        struct detection *detection)
{
    struct fault damage = {0};
    input_need(input, HEAD_SIZE, &damage);
    size_t size = min_size((size_t)(input->end - input->at), HEAD_SIZE);
    char *head = memcpy(memory_zeroed(size + 1, 1), input->at, size);
    probe(&(struct candidate){.path = path, .head = head, .head_size = size}, input->name, only, detection);
    free(head);
    if (!detection->format && damage.kind != FAULT_NONE) {
        free(detection->advice);
        detection->advice = memory_printf("%s", damage.text);
        detection->miss = MISS_OPAQUE;
    }
}

static bool detect_in_file(const char *path, const struct format *only, struct detection *detection,
                           struct fault *fault)
{
    struct input *input = input_open(path, fault);
    if (!input)
        return false;
    probe_input(path, input, only, detection);
    if (input_is_pipe(path))
        detection->pipe = input;
    else
        input_close(input);
    return true;
}

/* An empty file or a stream says little about the folder that it lies in. */
static bool speaks_for_folder(const char *path, const char *advice)
{
    return advice && !strstr(advice + strlen(path), "this is empty") && !text_ends_with(path, ".evt");
}

static bool consider_member(const char *path, struct detection *member, struct detection *best,
                            struct fault *fault)
{
    if (!member->format) {
        if (!best->advice && speaks_for_folder(path, member->advice))
            best->advice = memory_printf("%s", member->advice);
        *array_push(&best->strays) = memory_printf("%s", path);
        return true;
    }
    if (member->holds > best->holds) {
        if (member->format != best->format)
            paths_free(&best->members);
        best->format = member->format;
        best->holds = member->holds;
    }
    if (member->holds < best->holds && member->format != best->format)
        return true;
    if (best->members.items && member->format != best->format)
        return failf(fault, "%s is %s, but %s is %s: name the files to read, or choose with --from",
                     best->members.items[0], best->format->name, path, member->format->name);
    *array_push(&best->members) = memory_printf("%s", path);
    return true;
}

static bool differ_in_digits_only(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    while (*a && (*a == *b || (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)))) {
        a += max_size(strspn(a, digits), 1);
        b += max_size(strspn(b, digits), 1);
    }
    return *a == *b;
}

static void keep_lookalikes(struct detection *detection)
{
    struct paths *strays = &detection->strays;
    size_t kept = 0;
    for (size_t i = 0; i < strays->count; i++) {
        if (detection->members.count && differ_in_digits_only(strays->items[i], detection->members.items[0]))
            strays->items[kept++] = strays->items[i];
        else
            free(strays->items[i]);
    }
    strays->count = kept;
}

static bool detect_in_members(const char *folder, const struct format *only, struct detection *detection,
                              struct fault *fault)
{
    struct paths entries = {0};
    bool done = folder_list(folder, "*", &entries, fault);
    for (size_t i = 0; done && i < entries.count; i++) {
        const char *path = entries.items[i];
        struct detection member = {0};
        if (path_is_file(path))
            done = detect_in_file(path, only, &member, fault) &&
                   consider_member(path, &member, detection, fault);
        detection_free(&member);
    }
    keep_lookalikes(detection);
    paths_free(&entries);
    return done;
}

static bool detect_in_folder(const char *path, const struct format *only, struct detection *detection,
                             struct fault *fault)
{
    probe(&(struct candidate){.path = path, .is_folder = true, .head = ""}, path, only, detection);
    if (detection->holds == HOLDS_TRACE)
        return true;
    struct detection inside = {0};
    bool done = detect_in_members(path, only, &inside, fault);
    if (inside.holds > detection->holds || (!detection->format && !detection->advice)) {
        detection_free(detection);
        *detection = inside;
    } else {
        detection_free(&inside);
    }
    return done;
}

bool detect_format(const char *path, const struct format *only, struct detection *detection,
                   struct fault *fault)
{
    if (!text_equals(path, "-") && path_is_folder(path))
        return detect_in_folder(path, only, detection, fault);
    return detect_in_file(path, only, detection, fault);
}

static bool mentions_trace_events(const char *path)
{
    static const char key[] = "\"traceEvents\"";
    struct fault damage = {0};
    struct input *input = input_open(path, &damage);
    bool found = false;
    while (input && !found && input_more(input, &damage) == STEP_ITEM) {
        size_t size = (size_t)(input->end - input->at);
        found = memmem(input->at, size, key, strlen(key));
        input->at = input->end - min_size(size, strlen(key));
    }
    input_close(input);
    return found || damage.kind != FAULT_NONE;
}

bool detect_unnamed(const char *path, struct detection *detection, struct fault *fault)
{
    bool done = detect_format(path, NULL, detection, fault);
    if (detection->holds == MAY_HOLD_TRACE && !mentions_trace_events(path)) {
        bool is_other_json = detection->format == format_named("chrome");
        detection_free(detection);
        detection->is_side_file = !is_other_json;
    }
    return done;
}

void detection_free(struct detection *detection)
{
    free(detection->advice);
    paths_free(&detection->members);
    paths_free(&detection->strays);
    input_close(detection->pipe);
    *detection = (struct detection){0};
}

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < format_count; i++)
        if (text_equals(formats[i]->name, name))
            return formats[i];
    return NULL;
}
