#include "evt/feed.h"

#include "evt/match/calls.h"
#include "evt/match/messages.h"

struct feed {
    struct evt_trace *trace;
    struct evt_reader *reader;
    struct call_matcher *calls;
    struct message_matcher *messages; /* NULL unless identities are needed and missing */
    bool input_is_matched;
    bool input_has_ended, has_ended;
    bool has_noted_calls, has_noted_messages; /* later passes find the same again */
    struct fault fault;
};

static void begin_pass(struct feed *feed, unsigned needs)
{
    message_matcher_free(feed->messages);
    feed->messages =
        needs & FEED_IDENTITIES && !feed->input_is_matched ? message_matcher_new(feed->trace) : NULL;
    feed->input_has_ended = feed->has_ended = false;
}

struct feed *feed_open(const char *path, unsigned needs, struct fault *fault)
{
    struct feed *feed = memory_zeroed(1, sizeof *feed);
    feed->trace = evt_trace_new();
    feed->reader = evt_reader_open(path, feed->trace,
                                   &(struct evt_reader_options){.rewindable = needs & FEED_REWIND}, fault);
    if (!feed->reader) {
        feed_close(feed);
        return NULL;
    }
    feed->input_is_matched = feed->trace->flags & EVT_MATCHED;
    enum repair_policy policy = needs & FEED_STRICT ? REFUSE_REPAIRS : REPAIR_CALLS;
    feed->calls = call_matcher_new(feed->trace, evt_reader_name(feed->reader),
                                   feed->input_is_matched ? ALREADY_MATCHED : policy);
    if (needs & FEED_IDENTITIES)
        evt_set_flags(feed->trace, EVT_MATCHED);
    begin_pass(feed, needs);
    return feed;
}

struct evt_trace *feed_trace(const struct feed *feed)
{
    return feed->trace;
}

const struct evt_reader *feed_reader(const struct feed *feed)
{
    return feed->reader;
}

/* The next block whose messages need no more work. */
static enum step next_numbered(struct feed *feed, struct evt_block **block)
{
    while (!feed->input_has_ended) {
        if (feed->messages && (*block = message_matcher_next(feed->messages)))
            return STEP_ITEM;
        enum step step = evt_read(feed->reader, block, &feed->fault);
        feed->input_has_ended = step == STEP_END;
        if (step == STEP_FAILED || !feed->messages)
            return step;
        if (step == STEP_ITEM && !message_matcher_take(feed->messages, *block, &feed->fault))
            return STEP_FAILED;
    }
    return feed->messages ? message_matcher_release(feed->messages, block, &feed->fault) : STEP_END;
}

static void end_pass(struct feed *feed)
{
    if (!feed->has_noted_calls)
        call_matcher_note(feed->calls);
    if (feed->messages && !feed->has_noted_messages)
        message_matcher_note(feed->messages);
    feed->has_noted_calls = true;
    feed->has_noted_messages |= feed->messages != NULL;
}

bool feed_next(struct feed *feed, const struct evt_block **block)
{
    while (!feed->has_ended && !(*block = call_matcher_next(feed->calls))) {
        struct evt_block *numbered;
        enum step step = next_numbered(feed, &numbered);
        if (step == STEP_END)
            end_pass(feed);
        feed->has_ended = step != STEP_ITEM || !call_matcher_take(feed->calls, numbered, &feed->fault);
    }
    return !feed->has_ended;
}

bool feed_ok(const struct feed *feed, struct fault *fault)
{
    return fault_forward(fault, &feed->fault);
}

bool feed_rewind(struct feed *feed, unsigned needs, struct fault *fault)
{
    if (!feed_ok(feed, fault) || !evt_reader_rewind(feed->reader, fault))
        return false;
    call_matcher_restart(feed->calls);
    begin_pass(feed, needs);
    return true;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    call_matcher_free(feed->calls);
    message_matcher_free(feed->messages);
    evt_reader_close(feed->reader);
    evt_trace_free(feed->trace);
    free(feed);
}
