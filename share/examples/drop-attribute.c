/* A filter on libevt: passes a stream on without the attributes of one name.
 *
 *     cc drop-attribute.c $(pkg-config --cflags --libs evt) -o drop-attribute
 *     trace2evt trace.json | ./drop-attribute "Input Dims" | evt2perfetto -o trace.pftrace
 */
#include <evt.h>
#include <stdio.h>

static void copy_without(const char *name, struct feed *feed, struct evt_writer *writer)
{
    const struct evt_trace *trace = feed_trace(feed);
    struct evt_block copy = {0};
    for (const struct evt_block *block; feed_next(feed, &block);) {
        evt_block_clear(&copy);
        copy.location = block->location;
        copy.last = block->last;
        for (size_t i = 0; i < block->records.count; i++) {
            const struct evt_record *record = &block->records.items[i];
            if (record->kind != EVT_ATTRIBUTE || strcmp(trace->names.items[record->subject], name) != 0)
                evt_block_copy(&copy, block, record);
        }
        evt_write_block(writer, &copy);
    }
    evt_block_free(&copy);
}

static bool filter(const char *name, struct feed *feed, struct fault *fault)
{
    struct output output;
    if (!output_open(&output, NULL, fault))
        return false;
    evt_add_stage(feed_trace(feed), "drop-attribute");
    struct evt_writer *writer = evt_writer_new(&output, feed_trace(feed), NULL);
    copy_without(name, feed, writer);
    /* The end mark says that the stream is whole, so it is written only if the input was. */
    bool done = feed_ok(feed, fault) && evt_writer_finish(writer, fault);
    evt_writer_free(writer);
    output_discard(&output);
    return done;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: drop-attribute NAME <IN >OUT\n", stderr);
        return 2;
    }
    struct fault fault = {0};
    struct feed *feed = feed_open(NULL, FEED_IDENTITIES, &fault);
    bool done = feed && filter(argv[1], feed, &fault);
    if (!done)
        fprintf(stderr, "drop-attribute: %s\n", fault.text);
    feed_close(feed);
    return done ? 0 : 1;
}
