#include "evt/match/matcher.h"

#include "evt/match/messages.h"
#include "evt/reader.h"

enum step reader_as_source(void *context, struct evt_block **block, struct fault *fault)
{
    return evt_read(context, block, fault);
}

void matcher_open(struct matcher *matcher, const struct matcher_options *options, block_source *source,
                  void *context)
{
    *matcher = (struct matcher){
        .options = *options,
        .source = source,
        .context = context,
        .calls = call_matcher_new(options->trace, options->input_name, options->policy),
        .messages = options->numbers_messages ? message_matcher_new(options->trace) : NULL,
    };
}

/* Gives the next block whose messages need no more work. */
static enum step next_numbered(struct matcher *matcher, struct evt_block **block, struct fault *fault)
{
    while (!matcher->source_has_ended) {
        if (matcher->messages && (*block = message_matcher_next(matcher->messages)))
            return STEP_ITEM;
        enum step step = matcher->source(matcher->context, block, fault);
        matcher->source_has_ended = step == STEP_END;
        if (step == STEP_FAILED || !matcher->messages)
            return step;
        if (step == STEP_ITEM && !message_matcher_take(matcher->messages, *block, fault))
            return STEP_FAILED;
    }
    return matcher->messages ? message_matcher_release(matcher->messages, block, fault) : STEP_END;
}

enum step matcher_next(struct matcher *matcher, const struct evt_block **block, struct fault *fault)
{
    while (!(*block = call_matcher_next(matcher->calls))) {
        if (fault->kind != FAULT_NONE)
            return STEP_FAILED;
        struct evt_block *numbered;
        enum step step = next_numbered(matcher, &numbered, fault);
        if (step == STEP_END && matcher->options.notes_calls)
            call_matcher_note(matcher->calls);
        if (step == STEP_END && matcher->options.notes_messages && matcher->messages)
            message_matcher_note(matcher->messages);
        if (step != STEP_ITEM)
            return step;
        numbered->has_encoded_fields = numbered->encoded.at && !matcher->messages;
        if (!call_matcher_take(matcher->calls, numbered, fault))
            return STEP_FAILED;
    }
    return STEP_ITEM;
}

void matcher_close(struct matcher *matcher)
{
    call_matcher_free(matcher->calls);
    message_matcher_free(matcher->messages);
    *matcher = (struct matcher){0};
}
