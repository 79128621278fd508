#include "formats/tau/names.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/text/decimal.h"
#include "base/text/text.h"

const char *const tau_class_groups[EVT_CLASS_COUNT] = {
    [EVT_CLASS_USER] = "TAU_DEFAULT",
    [EVT_CLASS_MPI] = "MPI",
    [EVT_CLASS_OPENMP_WORK] = "OPENMP_WORK",
    [EVT_CLASS_OPENMP_WAIT] = "OPENMP_WAIT",
    [EVT_CLASS_GPU_API] = "GPU_API",
    [EVT_CLASS_GPU_KERNEL] = "GPU_KERNEL",
    [EVT_CLASS_GPU_COMMUNICATION] = "GPU_COMMUNICATION",
    [EVT_CLASS_COPY] = "GPU_COPY",
    [EVT_CLASS_IO] = "TAU_IO",
    [EVT_CLASS_IDLE] = "IDLE",
    [EVT_CLASS_SUMMARY] = "SUMMARY",
};

/* Reads a number below the limit and the text that must follow it. */
static bool take_number(const char **text, const char *then, uint32_t *number)
{
    uint64_t value;
    const char *after = decimal_unsigned(*text, *text + strlen(*text), &value);
    if (!after || value >= EVT_MAX_RANKS || !text_starts_with(after, then))
        return false;
    *number = (uint32_t)value;
    *text = after + strlen(then);
    return true;
}

bool tau_thread_of(const char *name, const char *prefix, const char *suffix, struct tau_thread *thread)
{
    if (!text_starts_with(name, prefix))
        return false;
    name += strlen(prefix);
    bool has_no_rank = text_starts_with(name, "-1.");
    name += has_no_rank;
    uint32_t node;
    if (!take_number(&name, ".", &node) || !take_number(&name, ".", &thread->context) ||
        !take_number(&name, suffix, &thread->thread))
        return false;
    thread->node = has_no_rank ? -1 : (int32_t)node;
    return !*name || text_equals(name, ".gz");
}

int tau_compare_threads(const struct tau_thread *a, const struct tau_thread *b)
{
    if (tau_rank(a) != tau_rank(b))
        return COMPARE(tau_rank(a), tau_rank(b));
    if (a->node != b->node)
        return COMPARE(b->node, a->node);
    return a->context != b->context ? COMPARE(a->context, b->context) : COMPARE(a->thread, b->thread);
}

uint32_t tau_define_location(struct evt_trace *trace, const struct tau_thread *thread,
                             struct evt_location location)
{
    char name[NUMBER_TEXT_SIZE];
    if (thread->context || thread->node < 0)
        snprintf(name, sizeof name, "n,c,t %d,%u,%u", thread->node, thread->context, thread->thread);
    else
        snprintf(name, sizeof name, "thread %u", thread->thread);
    location.rank = tau_rank(thread);
    location.name = name;
    return evt_define_location(trace, &location);
}

char *tau_trim(char *text)
{
    text += strspn(text, " \t");
    size_t size = strlen(text);
    while (size && (text[size - 1] == ' ' || text[size - 1] == '\t'))
        size--;
    text[size] = '\0';
    return text;
}

uint32_t tau_define_region(struct import *import, const char *name, const char *group)
{
    struct evt_region region = {.name = name, .group = group};
    for (enum evt_class category = 0; category < EVT_CLASS_COUNT; category++)
        if (text_equals(group, tau_class_groups[category]))
            region.category = category;
    const char *file = strstr(name, "[{");
    const char *file_end = file ? strstr(file, "} {") : NULL;
    char *copy = NULL;
    if (file_end) {
        region.file = copy = memory_checked(strndup(file + 2, (size_t)(file_end - file - 2)));
        const char *line = file_end + 3;
        take_number(&line, "", &region.line);
    }
    uint32_t id = import_region(import, &region);
    free(copy);
    return id;
}

uint32_t tau_define_user_event(struct evt_trace *trace, const char *name, enum evt_counter_mode mode)
{
    const char *unit = text_starts_with(name, "Message size") ? "bytes" : NULL;
    return evt_define_counter(trace, &(struct evt_counter){.name = name, .unit = unit, .mode = mode});
}

uint32_t tau_define_communicator(struct evt_trace *trace)
{
    return evt_define_communicator(trace, &(struct evt_communicator){.name = "any"});
}

bool tau_is_environment(const char *key)
{
    if (text_starts_with(key, "TAU_")) /* TAU's own settings, which it lists whether set or not */
        return false;
    return !key[strspn(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] || strcasestr(key, "environ") ||
           (strchr(key, '_') && !strchr(key, ' ') && !strchr(key, '.'));
}

bool tau_claim_thread(struct import *import, const struct tau_thread *thread, const char *metric,
                      const char *path, struct fault *fault)
{
    const uint64_t part[] = {(uint64_t)thread->node, thread->context, thread->thread,
                             hash_bytes(metric, strlen(metric))};
    return import_claim_rank(import, tau_rank(thread), hash_bytes(part, sizeof part), path, fault);
}
