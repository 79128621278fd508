#include "record/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/settings.h"

enum { FROM_USAGE = PERF_TYPE_MAX };

static const struct counter_kind {
    const char *name, *unit;
    uint32_t source; /* a perf type, or FROM_USAGE */
    uint64_t which;  /* the perf event, or the offset in struct rusage */
} kinds[COUNTER_KINDS] = {
    {"instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cache_references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache_misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch_misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"task_clock", "ns", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"voluntary_switches", "", FROM_USAGE, offsetof(struct rusage, ru_nvcsw)},
    {"involuntary_switches", "", FROM_USAGE, offsetof(struct rusage, ru_nivcsw)},
    {"minor_faults", "", FROM_USAGE, offsetof(struct rusage, ru_minflt)},
    {"major_faults", "", FROM_USAGE, offsetof(struct rusage, ru_majflt)},
};

const char *counter_name(size_t kind)
{
    return kinds[kind].name;
}

static int open_event(const struct counters *counters, const struct counter_kind *kind)
{
    struct perf_event_attr event = {.type = kind->source,
                                    .size = sizeof event,
                                    .config = kind->which,
                                    .read_format = PERF_FORMAT_GROUP,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int leader = counters->event_count ? counters->descriptors[0] : -1;
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static bool open_counter(struct counters *counters, const struct counter_kind *kind, struct evt_trace *trace,
                         struct fault *fault)
{
    int descriptor = kind->source == FROM_USAGE ? 0 : open_event(counters, kind);
    if (descriptor < 0)
        return failf(fault, "the counter '%s' is left out: %s", kind->name,
                     errno == EACCES || errno == EPERM ? "the setting kernel.perf_event_paranoid forbids it"
                                                       : "this machine does not offer it");
    uint32_t id = evt_define_counter(
        trace,
        &(struct evt_counter){.name = kind->name, .unit = kind->unit, .mode = EVT_TOTAL, .at_calls = true});
    if (kind->source == FROM_USAGE) {
        counters->usage_offsets[counters->usage_count] = kind->which;
        counters->usage_ids[counters->usage_count++] = id;
    } else {
        counters->descriptors[counters->event_count] = descriptor;
        counters->event_ids[counters->event_count++] = id;
    }
    return true;
}

bool counters_open(struct counters *counters, const char *list, struct evt_trace *trace, struct fault *fault)
{
    bool has_all = true;
    for (size_t i = 0; i < COUNTER_KINDS; i++)
        if (settings_list_matches(list, kinds[i].name))
            has_all &= open_counter(counters, &kinds[i], trace, fault);
    return has_all;
}

void counters_record(const struct counters *counters, struct evt_block *block, int64_t time)
{
    int64_t group[1 + COUNTER_KINDS]; /* the number of values comes first */
    if (counters->event_count && read(counters->descriptors[0], group, sizeof group) > 0)
        for (size_t i = 0; i < counters->event_count; i++)
            evt_block_add(block, time, EVT_COUNTER, counters->event_ids[i])->value =
                evt_integer(group[1 + i]);
    struct rusage usage;
    if (counters->usage_count == 0 || getrusage(RUSAGE_THREAD, &usage) != 0)
        return;
    for (size_t i = 0; i < counters->usage_count; i++) {
        long value;
        memcpy(&value, (const char *)&usage + counters->usage_offsets[i], sizeof value);
        evt_block_add(block, time, EVT_COUNTER, counters->usage_ids[i])->value = evt_integer(value);
    }
}

void counters_close(struct counters *counters)
{
    for (size_t i = 0; i < counters->event_count; i++)
        close(counters->descriptors[i]);
    *counters = (struct counters){0};
}
