/* csv-trace pipit|nsight CALLS SEED: a large CSV trace of eight processes, in time order as its producers
 * write. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"

enum { PROCESSES = 8, NAMES = 50, FIRST_PID = 4000, SLOT_NS = 1000 };

static void print_pipit_row(int64_t time, const char *type, unsigned name, unsigned process)
{
    printf("%" PRId64 ",%s,solve_%u,0,%u\n", time, type, name, process);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: csv-trace pipit|nsight CALLS SEED\n", stderr);
        return 2;
    }
    int is_pipit = strcmp(argv[1], "pipit") == 0;
    int64_t calls = strtoll(argv[2], NULL, 10);
    uint64_t random = strtoull(argv[3], NULL, 10);
    puts(is_pipit ? "Timestamp (ns),Event Type,Name,Thread,Process"
                  : "Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name");
    for (int64_t call = 0; call < calls; call++) {
        unsigned process = random_below(&random, PROCESSES);
        unsigned name = random_below(&random, NAMES);
        int64_t start = call * SLOT_NS;
        int64_t duration = random_below(&random, SLOT_NS);
        if (is_pipit) {
            print_pipit_row(start, "Enter", name, process);
            print_pipit_row(start + duration, "Leave", name, process);
        } else {
            printf("%" PRId64 ",%" PRId64 ",cudaCall%u,0,%" PRId64 ",%u,%u,20,solver\n", start, duration,
                   name, call + 1, FIRST_PID + process, FIRST_PID + process);
        }
    }
    return fflush(stdout) != 0;
}
