#include "evt/feed.h"

struct feed {
    struct evt_trace *trace;
    struct evt_reader *reader;
    unsigned needs, jobs;
    bool input_is_matched, input_is_numbered;
    struct feed_watch *watch, own_watch;
    unsigned readings;
    bool has_numbered_messages; /* in an earlier reading */
};

static struct feed *new_feed(struct evt_reader *reader, struct evt_trace *trace, unsigned needs,
                             unsigned jobs)
{
    struct feed *feed = memory_zeroed(1, sizeof *feed);
    *feed = (struct feed){
        .trace = trace, .reader = reader, .needs = needs, .jobs = jobs, .watch = &feed->own_watch};
    if (!feed->reader) {
        feed_close(feed);
        return NULL;
    }
    feed->input_is_matched = feed->trace->flags & EVT_MATCHED;
    feed->input_is_numbered = feed->trace->flags & (EVT_MATCHED | EVT_NUMBERED);
    if (needs & FEED_IDENTITIES)
        evt_set_flags(feed->trace, EVT_MATCHED);
    return feed;
}

struct feed *feed_open(const char *path, unsigned needs, struct fault *fault)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_reader_options options = {.rewindable = needs & FEED_REWIND};
    return new_feed(evt_reader_open(path, trace, &options, fault), trace, needs, 1);
}

struct feed *feed_duplicate(const struct feed *original, struct fault *fault)
{
    struct evt_trace *trace = evt_trace_new();
    return new_feed(evt_reader_duplicate(original->reader, trace, fault), trace, original->needs,
                    original->jobs);
}

struct evt_trace *feed_trace(const struct feed *feed)
{
    return feed->trace;
}

struct evt_reader *feed_reader(const struct feed *feed)
{
    return feed->reader;
}

bool feed_is_numbered(const struct feed *feed)
{
    return feed->input_is_numbered;
}

void feed_set_jobs(struct feed *feed, unsigned jobs)
{
    feed->jobs = jobs;
}

unsigned feed_jobs(const struct feed *feed)
{
    return feed->jobs;
}

void feed_set_watch(struct feed *feed, struct feed_watch *watch)
{
    feed->watch = watch;
}

struct feed_watch *feed_watch(const struct feed *feed)
{
    return feed->watch;
}

bool feed_begin_reading(struct feed *feed, bool needs_identities, struct matcher_options *options,
                        struct fault *fault)
{
    enum repair_policy policy = feed->needs & FEED_STRICT ? REFUSE_REPAIRS : REPAIR_CALLS;
    *options = (struct matcher_options){
        .trace = feed->trace,
        .input_name = evt_reader_name(feed->reader),
        .policy = feed->input_is_matched ? ALREADY_MATCHED : policy,
        .numbers_messages = needs_identities && !feed->input_is_numbered,
        .notes_calls = feed->readings == 0,
        .notes_messages = !feed->has_numbered_messages,
    };
    feed->has_numbered_messages |= options->numbers_messages;
    return feed->readings++ == 0 || evt_reader_rewind(feed->reader, fault);
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    evt_reader_close(feed->reader);
    evt_trace_free(feed->trace);
    free(feed);
}
