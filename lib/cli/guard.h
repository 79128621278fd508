/* Keeps -o from destroying what the program reads. Private to lib/cli. */
#ifndef EVT_CLI_GUARD_H
#define EVT_CLI_GUARD_H

#include "cli/cli.h"

/* False with a usage fault if the output would replace an input, or one of the files of a foreign trace. */
bool guard_inputs(struct cli *cli);

#endif
