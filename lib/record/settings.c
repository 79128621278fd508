#include "record/settings.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/text/name_patterns.h"
#include "base/text/text.h"

struct variable {
    const char *name;
    size_t offset;
};

static const struct variable texts[] = {
    {"EVT_RECORD_FOLDER", offsetof(struct settings, folder)},
    {"EVT_RECORD_STAGE", offsetof(struct settings, stage)},
    {"EVT_RECORD_RANKS", offsetof(struct settings, ranks)},
    {"EVT_RECORD_EXCLUDED", offsetof(struct settings, excluded)},
    {"EVT_RECORD_COUNTERS", offsetof(struct settings, counters)},
};

static const struct variable numbers[] = {
    {"EVT_RECORD_FROM", offsetof(struct settings, window.start)},
    {"EVT_RECORD_UNTIL", offsetof(struct settings, window.end)},
    {"EVT_RECORD_DEPTH", offsetof(struct settings, depth)},
    {"EVT_RECORD_PROCESS", offsetof(struct settings, process_id)},
};

/* A flag is set if its variable exists. */
static const struct variable flags[] = {
    {"EVT_RECORD_PAUSED", offsetof(struct settings, paused)},
    {"EVT_RECORD_SUMMARY", offsetof(struct settings, summary)},
    {"EVT_RECORD_BARRIER", offsetof(struct settings, barrier)},
    {"EVT_RECORD_TRACEBACK", offsetof(struct settings, traceback)},
    {"EVT_RECORD_COMPRESS", offsetof(struct settings, compress)},
    {"EVT_RECORD_SAMPLE", offsetof(struct settings, sample)},
};

#define MEMBER(type, settings, variable)                                                                     \
    (*(type *)(void *)((char *)(settings) +                                                                  \
                       (variable).offset)) /* NOLINT(bugprone-macro-parentheses): it is a type */

void settings_set_variable(const char *name, const char *value)
{
    if ((value ? setenv(name, value, true) : unsetenv(name)) != 0)
        memory_check_errno();
}

void settings_export(struct settings settings)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        settings_set_variable(texts[i].name, MEMBER(const char *, &settings, texts[i]));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char digits[NUMBER_TEXT_SIZE];
        *text_put_integer(digits, MEMBER(int64_t, &settings, numbers[i])) = '\0';
        settings_set_variable(numbers[i].name, digits);
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        settings_set_variable(flags[i].name, MEMBER(bool, &settings, flags[i]) ? "1" : NULL);
}

bool settings_import(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        MEMBER(const char *, settings, texts[i]) = getenv(texts[i].name);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *digits = getenv(numbers[i].name);
        MEMBER(int64_t, settings, numbers[i]) = digits ? strtoll(digits, NULL, 10) : 0;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        MEMBER(bool, settings, flags[i]) = getenv(flags[i].name) != NULL;
    return settings->folder && settings->depth >= 1 && settings->depth <= MAX_SITE_DEPTH;
}

void recording_make_folder(const char *folder)
{
    char *path = memory_printf("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    free(path);
}

/* An item that is no regular expression can still be a shell pattern. */
static bool item_matches(const char *item, const char *name)
{
    struct name_patterns patterns = {0};
    bool matches = fnmatch(item, name, FNM_CASEFOLD) == 0 ||
                   (*item && name_patterns_add(&patterns, item, &(struct fault){0}) &&
                    name_patterns_match(&patterns, name));
    name_patterns_free(&patterns);
    return matches;
}

bool settings_list_matches(const char *list, const char *name)
{
    char *copy = memory_printf("%s", list ? list : "");
    bool matches = false;
    for (char *rest = copy; rest && !matches;)
        matches = item_matches(strsep(&rest, ","), name);
    free(copy);
    return matches;
}
