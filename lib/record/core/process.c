#include "record/core/process.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "base/files/file.h"
#include "base/text/number_set.h"
#include "base/text/text.h"
#include "record/core/sink.h"
#include "record/core/thread.h"

struct process process;

static struct rusage first_usage;

static void say(void *text)
{
    text_say("evt-record", text);
}

void warn(const char *format, ...)
{
    struct fault cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    char line[sizeof cause.text + sizeof "evt-record: \n"];
    if (!guarded(say, cause.text))
        file_write(STDERR_FILENO, line, (size_t)snprintf(line, sizeof line, "evt-record: %s\n", cause.text));
}

static void make_trace(void *unused)
{
    (void)unused;
    process.trace = evt_trace_new();
}

static void prepare(void)
{
    int program_errno = errno;
    bool was_inside = here.is_inside;
    here.is_inside = true;
    process.has_settings = settings_import(&process.settings);
    threads_prepare();
    tick_clocks_prepare();
    guards_prepare();
    guarded(make_trace, NULL);
    here.is_inside = was_inside;
    errno = program_errno;
}

__attribute__((constructor)) void process_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
}

void process_add_number(uint32_t rank, const char *key, int64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    *text_put_integer(digits, value) = '\0';
    evt_add_metadata(process.trace, rank, key, digits);
}

bool process_is_launched_first(void)
{
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    return !rank || text_equals(rank, "0");
}

static bool is_chosen_rank(void)
{
    struct number_set ranks = {0};
    bool is_chosen =
        !process.settings.ranks || (number_set_parse(&ranks, process.settings.ranks, &(struct fault){0}) &&
                                    number_set_holds(&ranks, (uint32_t)process.rank));
    array_free(&ranks.ranges);
    return is_chosen;
}

static void describe_run(int64_t epoch)
{
    char *shard = memory_printf("%d/%d", process.rank, process.size);
    evt_add_stage(process.trace, process.settings.stage);
    evt_add_metadata(process.trace, EVT_NONE, EVT_KEY_SHARD, shard);
    process_add_number(EVT_NONE, EVT_KEY_SHARD_TRACE, epoch);
    process_add_number(EVT_NONE, EVT_KEY_EPOCH, epoch);
    process_add_number(EVT_NONE, EVT_KEY_WORLD_SIZE, process.size);
    evt_add_metadata(process.trace, EVT_NONE, KEY_RECORDED, program_invocation_short_name);
    evt_add_metadata(process.trace, (uint32_t)process.rank, "host", process.host);
    char *all_ranks = memory_printf("0-%d", process.size - 1);
    if (!process.settings.ranks)
        evt_add_metadata(process.trace, EVT_NONE, KEY_EXPECTED_RANKS, all_ranks);
    free(all_ranks);
    free(shard);
}

void process_begin_stream(int64_t epoch)
{
    gethostname(process.host, sizeof process.host - 1);
    process.started_at = process_time();
    process.is_switched_on = !process.settings.paused;
    sink_start();
    describe_run(epoch);
    const char *obstacle = process.settings.sample ? sampler_obstacle() : NULL;
    process.is_sampling = process.settings.sample && !obstacle;
    if (process.is_sampling)
        process_add_number(EVT_NONE, KEY_SAMPLE_PERIOD, SAMPLER_PERIOD);
    if (obstacle)
        evt_note(process.trace, EVT_DROPPED, "the samples of ranks on which the kernel refused them", 1);
    if (obstacle && process.rank == 0)
        warn("--sample is left out, and the rest is recorded: %s", obstacle);
    evt_writer_flush(process.writer);
    getrusage(RUSAGE_SELF, &first_usage);
    process.is_writing = is_chosen_rank();
}

static int64_t nanoseconds_between(struct timeval from, struct timeval to)
{
    return ((int64_t)(to.tv_sec - from.tv_sec) * 1000000 + to.tv_usec - from.tv_usec) * 1000;
}

void process_describe_usage(int64_t time)
{
    uint32_t rank = (uint32_t)process.rank;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    process_add_number(rank, "elapsed_ns", time - process.started_at);
    process_add_number(rank, "user_ns", nanoseconds_between(first_usage.ru_utime, usage.ru_utime));
    process_add_number(rank, "system_ns", nanoseconds_between(first_usage.ru_stime, usage.ru_stime));
    process_add_number(rank, "peak_memory_bytes", (int64_t)usage.ru_maxrss * 1024);
}
