/* For programs with several views, this parses the --view option and runs the view that it chooses.
 *
 *     struct cli_view chosen = {.views = comm_views};
 *     const struct cli_option options[] = {{"view", 0, "NAME", "what to report", cli_view, &chosen}, ...};
 *     ...
 *     return cli_finish(&cli, cli_run_view(&cli, &chosen, &view_options));
 */
#ifndef EVT_CLI_VIEWS_H
#define EVT_CLI_VIEWS_H

#include "analysis/view.h"
#include "cli/cli.h"

struct cli_view {
    const struct view *views;
    size_t index;
    struct view_run run; /* once it has run */
};

cli_parser cli_view; /* struct cli_view */
cli_parser cli_by;   /* enum view_by, from "rank", "thread", "device" or "host" */

/* Use this as a program's more_formats if any of its views can draw. */
extern const char *const cli_view_formats[];

/* Opens the input, runs the chosen view, and writes its table or picture. */
bool cli_run_view(struct cli *cli, struct cli_view *chosen, const struct view_options *options);

/* Only writes the table or picture, for a view that the caller has run into cli->table. */
bool cli_write_view(struct cli *cli, const struct view *view, const struct view_run *run);

#endif
