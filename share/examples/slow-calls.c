/* A reader on libevt: prints the calls that took more than a millisecond.
 *
 *     cc slow-calls.c $(pkg-config --cflags --libs evt) -o slow-calls
 *     trace2evt traces.otf2 | ./slow-calls
 */
#include <evt.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct evt_stream *input = evt_open(argc > 1 ? argv[1] : "-");
    for (const struct evt_event *event; (event = evt_next(input));)
        if (event->duration > 1000000)
            printf("rank %u: %s took %.3f ms\n", event->rank, event->name, (double)event->duration / 1e6);
    int status = evt_error(input) != NULL;
    if (status)
        fprintf(stderr, "slow-calls: %s\n", evt_error(input));
    evt_close(input);
    return status;
}
