#include "formats/detect.h"

#include "base/text.h"

enum { HEAD_SIZE = 64 << 10 };

/* A trace beats a profile, which beats a near miss. */
static int merit(const struct detection *detection)
{
    if (!detection->format)
        return 0;
    return detection->format->read ? 1 + (int)detection->holds : 1;
}

static void try_format(const struct format *format, const struct candidate *candidate, struct detection *best)
{
    if (!format || (best->holds == HOLDS_TRACE && best->format->read))
        return;
    struct detection tried = {.format = format, .holds = format->probe(candidate)};
    if (tried.holds != NOT_RECOGNISED && merit(&tried) > merit(best)) {
        best->format = format;
        best->holds = tried.holds;
    }
}

static void probe(const struct candidate *candidate, const struct format *only, struct detection *detection)
{
    if (only) {
        try_format(only, candidate, detection);
        return;
    }
    for (size_t i = 0; i < format_count; i++)
        try_format(formats[i], candidate, detection);
    for (size_t i = 0; i < near_miss_count && !detection->format; i++)
        try_format(&near_misses[i], candidate, detection);
}

/* Damage after the first bytes is for the reader to report, or to salvage. */
static bool probe_input(const char *path, struct input *input, const struct format *only,
                        struct detection *detection, struct fault *fault)
{
    struct fault damage = {0};
    input_need(input, HEAD_SIZE, &damage);
    size_t size = min_size((size_t)(input->end - input->at), HEAD_SIZE);
    char *head = memcpy(memory_zeroed(size + 1, 1), input->at, size);
    probe(&(struct candidate){.path = path, .head = head, .head_size = size}, only, detection);
    free(head);
    return merit(detection) > 1 || fault_forward(fault, &damage);
}

static bool detect_in_file(const char *path, const struct format *only, struct detection *detection,
                           struct fault *fault)
{
    struct input *input = input_open(path, fault);
    bool done = input && probe_input(path, input, only, detection, fault);
    if (text_equals(path, "-") || !path_is_file(path))
        detection->pipe = input;
    else
        input_close(input);
    return done;
}

static bool consider_member(const char *path, const struct format *only, struct detection *best,
                            struct fault *fault)
{
    struct detection member = {0};
    if (!detect_in_file(path, only, &member, fault))
        return false;
    if (merit(&member) > merit(best)) {
        paths_free(&best->members);
        *best = member;
    }
    if (merit(&member) < merit(best) || merit(&member) <= 1)
        return true;
    if (member.format != best->format)
        return failf(fault, "%s is %s, but %s is %s: name the files to read, or choose with --from",
                     best->members.items[0], best->format->name, path, member.format->name);
    *array_push(&best->members) = memory_printf("%s", path);
    return true;
}

static bool detect_in_members(const char *folder, const struct format *only, struct detection *detection,
                              struct fault *fault)
{
    struct paths entries = {0};
    bool done = folder_list(folder, "*", &entries, fault);
    for (size_t i = 0; done && i < entries.count; i++)
        if (path_is_file(entries.items[i]))
            done = consider_member(entries.items[i], only, detection, fault);
    paths_free(&entries);
    return done;
}

static bool detect_in_folder(const char *path, const struct format *only, struct detection *detection,
                             struct fault *fault)
{
    probe(&(struct candidate){.path = path, .is_folder = true, .head = ""}, only, detection);
    if (detection->holds == HOLDS_TRACE && detection->format->read)
        return true;
    struct detection inside = {0};
    bool done = detect_in_members(path, only, &inside, fault);
    if (merit(&inside) > merit(detection))
        *detection = inside;
    else
        detection_free(&inside);
    return done;
}

bool detect_format(const char *path, const struct format *only, struct detection *detection,
                   struct fault *fault)
{
    if (!text_equals(path, "-") && path_is_folder(path))
        return detect_in_folder(path, only, detection, fault);
    return detect_in_file(path, only, detection, fault);
}

void detection_free(struct detection *detection)
{
    paths_free(&detection->members);
    input_close(detection->pipe);
    *detection = (struct detection){0};
}

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < format_count; i++)
        if (formats[i] && formats[i]->read && text_equals(formats[i]->name, name))
            return formats[i];
    return NULL;
}
