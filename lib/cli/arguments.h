/* Reads the command line into a struct cli. Private to lib/cli. */
#ifndef EVT_CLI_ARGUMENTS_H
#define EVT_CLI_ARGUMENTS_H

#include "cli/cli.h"

enum arguments_outcome {
    ARGUMENTS_RUN,
    ARGUMENTS_ANSWERED, /* the help or the version is in cli->output */
    ARGUMENTS_WRONG,
};

enum arguments_outcome arguments_read(struct cli *cli, int argc, char **argv);

#endif
