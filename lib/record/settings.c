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
    {"EVT_RECORD_FROM", offsetof(struct settings, from)},
    {"EVT_RECORD_UNTIL", offsetof(struct settings, until)},
    {"EVT_RECORD_DEPTH", offsetof(struct settings, depth)},
    {"EVT_RECORD_PAUSED", offsetof(struct settings, paused)},
    {"EVT_RECORD_SUMMARY", offsetof(struct settings, summary)},
    {"EVT_RECORD_BARRIER", offsetof(struct settings, barrier)},
    {"EVT_RECORD_TRACEBACK", offsetof(struct settings, traceback)},
    {"EVT_RECORD_COMPRESS", offsetof(struct settings, compress)},
    {"EVT_RECORD_SAMPLE", offsetof(struct settings, sample)},
    {"EVT_RECORD_PROCESS", offsetof(struct settings, process_id)},
};

void settings_export(const struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text;
        memcpy(&text, (const char *)settings + texts[i].offset, sizeof text);
        if (text)
            setenv(texts[i].name, text, true);
        else
            unsetenv(texts[i].name);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int64_t number;
        memcpy(&number, (const char *)settings + numbers[i].offset, sizeof number);
        char digits[NUMBER_TEXT_SIZE];
        *text_put_integer(digits, number) = '\0';
        setenv(numbers[i].name, digits, true);
    }
}

bool settings_import(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = getenv(texts[i].name);
        memcpy((char *)settings + texts[i].offset, &text, sizeof text);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *digits = getenv(numbers[i].name);
        int64_t number = digits ? strtoll(digits, NULL, 10) : 0;
        memcpy((char *)settings + numbers[i].offset, &number, sizeof number);
    }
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
