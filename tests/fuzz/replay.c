/* replay FILE...: runs inputs without libFuzzer, each through the target that its folder is named after. */
#include <stdio.h>

#include "tests/fuzz/files.h"
#include "tests/fuzz/trial.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        puts(argv[i]);
        fflush(stdout);
        char *folder = path_parent(argv[i]);
        struct bytes input = file_content(argv[i]);
        trial_run(path_name(folder), input.items, input.count);
        array_free(&input);
        free(folder);
    }
    return 0;
}
