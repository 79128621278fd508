/* Keeps -o from destroying what cannot be made again. Private to lib/cli. */
#ifndef EVT_CLI_GUARD_H
#define EVT_CLI_GUARD_H

#include "cli/cli.h"

/* Fails if the output would replace an input or one of its files. Without --force, it also fails if the
 * output would replace any raw trace, or if it would replace a stream without being one. */
bool guard_output(struct cli *cli);

#endif
