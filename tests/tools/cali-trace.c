/* cali-trace STEPS SEED: prints a Caliper event trace, laid out as Caliper lays it out.
 *
 * Four threads without ids each make STEPS calls of "step" with ten calls inside, in pieces that come newest
 * first.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/random.h"

enum { THREADS = 4, KERNELS = 10, STEPS_PER_PIECE = 5000, STEP_TIME = 100000, FIRST_KERNEL_NODE = 110 };

static const char definitions[] = "__rec=node,id=18,attr=10,data=276,parent=3\n"
                                  "__rec=node,id=20,attr=8,data=region,parent=18\n"
                                  "__rec=node,id=25,attr=10,data=1612,parent=3\n"
                                  "__rec=node,id=26,attr=8,data=cali.channel,parent=25\n"
                                  "__rec=node,id=27,attr=26,data=event-trace\n"
                                  "__rec=node,id=30,attr=10,data=84,parent=3\n"
                                  "__rec=node,id=31,attr=8,data=event.begin#region,parent=30\n"
                                  "__rec=node,id=32,attr=8,data=event.end#region,parent=30\n"
                                  "__rec=node,id=40,attr=10,data=2133,parent=2\n"
                                  "__rec=node,id=41,attr=8,data=region.count,parent=40\n"
                                  "__rec=node,id=92,attr=8,data=time.offset.ns,parent=40\n"
                                  "__rec=node,id=94,attr=8,data=time.duration.ns,parent=40\n";

/* A call has three nodes: its begin marker, itself, and its end marker. */
static void define_call(int node, const char *name, const char *parent)
{
    printf("__rec=node,id=%d,attr=31,data=%s%s\n", node, name, parent);
    printf("__rec=node,id=%d,attr=20,data=%s%s\n", node + 1, name, parent);
    printf("__rec=node,id=%d,attr=32,data=%s,parent=%d\n", node + 2, name, node + 1);
}

static void print_event(int node, int ends, uint64_t *now, uint64_t time)
{
    printf("__rec=ctx,ref=27=%d,attr=%s92=94,data=%s%" PRIu64 "=%" PRIu64 "\n", node + 2 * ends,
           ends ? "41=" : "", ends ? "1=" : "", time, time - *now);
    *now = time;
}

static void print_step(uint64_t step, uint64_t *seed)
{
    uint64_t now = step * STEP_TIME;
    print_event(100, 0, &now, now + 1000);
    for (int i = 0; i < KERNELS; i++) {
        int node = FIRST_KERNEL_NODE + 3 * (int)random_below(seed, KERNELS);
        print_event(node, 0, &now, now + 100 + random_below(seed, 400));
        print_event(node, 1, &now, now + 100 + random_below(seed, 9000));
    }
    print_event(100, 1, &now, (step + 1) * STEP_TIME);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: cali-trace STEPS SEED\n", stderr);
        return 2;
    }
    uint64_t steps = strtoull(argv[1], NULL, 10), seed = strtoull(argv[2], NULL, 10);
    fputs(definitions, stdout);
    define_call(100, "step", "");
    for (int i = 0; i < KERNELS; i++) {
        char name[] = {'k', (char)('0' + i), '\0'};
        define_call(FIRST_KERNEL_NODE + 3 * i, name, ",parent=101");
    }
    for (int thread = 0; thread < THREADS; thread++)
        for (uint64_t piece = (steps + STEPS_PER_PIECE - 1) / STEPS_PER_PIECE; piece-- > 0;)
            for (uint64_t step = piece * STEPS_PER_PIECE;
                 step < steps && step < (piece + 1) * STEPS_PER_PIECE; step++)
                print_step(step, &seed);
    puts("__rec=globals,ref=27");
    return fflush(stdout) != 0;
}
