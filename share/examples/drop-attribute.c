/* A filter on libevt: passes a stream on without the attributes of one name.
 *
 *     cc drop-attribute.c $(pkg-config --cflags --libs evt) -o drop-attribute
 *     trace2evt trace.json | ./drop-attribute "Input Dims" | evt2perfetto -o trace.pftrace
 */
#include <evt.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: drop-attribute NAME <IN >OUT\n", stderr);
        return 2;
    }
    struct evt_stream *input = evt_open("-");
    struct evt_stream *output = evt_create("-", input, "drop-attribute");
    for (const struct evt_event *event; (event = evt_next(input));)
        if (event->kind != EVT_ATTRIBUTE || strcmp(event->name, argv[1]) != 0)
            evt_put(output, event);

    /* The output is marked as whole only if the input was. */
    bool done = evt_finish(output);
    if (!done)
        fprintf(stderr, "drop-attribute: %s\n", evt_error(output));
    evt_close(output);
    evt_close(input);
    return done ? 0 : 1;
}
