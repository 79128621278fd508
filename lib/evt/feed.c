#include "evt/feed.h"

struct feed {
    struct evt_trace *trace;
    struct evt_reader *reader;
    unsigned needs, jobs;
    bool input_is_matched, input_is_numbered;
    unsigned readings;
    bool has_numbered_messages; /* in an earlier reading */

    /* For feed_next. */
    struct matcher matcher;
    bool has_ended;
    struct fault fault;
};

struct feed *feed_open(const char *path, unsigned needs, struct fault *fault)
{
    struct feed *feed = memory_zeroed(1, sizeof *feed);
    *feed = (struct feed){.trace = evt_trace_new(), .needs = needs, .jobs = 1};
    feed->reader = evt_reader_open(path, feed->trace,
                                   &(struct evt_reader_options){.rewindable = needs & FEED_REWIND}, fault);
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

static enum step read_block(void *reader, struct evt_block **block, struct fault *fault)
{
    return evt_read(reader, block, fault);
}

bool feed_next(struct feed *feed, const struct evt_block **block)
{
    if (!feed->matcher.source && !feed->has_ended) {
        struct matcher_options options;
        feed->has_ended = !feed_begin_reading(feed, feed->needs & FEED_IDENTITIES, &options, &feed->fault);
        matcher_open(&feed->matcher, &options, read_block, feed->reader);
    }
    feed->has_ended = feed->has_ended || matcher_next(&feed->matcher, block, &feed->fault) != STEP_ITEM;
    return !feed->has_ended;
}

bool feed_ok(const struct feed *feed, struct fault *fault)
{
    return fault_forward(fault, &feed->fault);
}

bool feed_rewind(struct feed *feed, unsigned needs, struct fault *fault)
{
    matcher_close(&feed->matcher);
    feed->needs = (feed->needs & ~(unsigned)FEED_IDENTITIES) | (needs & FEED_IDENTITIES);
    feed->has_ended = false;
    return feed_ok(feed, fault);
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    matcher_close(&feed->matcher);
    evt_reader_close(feed->reader);
    evt_trace_free(feed->trace);
    free(feed);
}
