/* The forms of the calling-context tree as views. */
#include "analysis/profile/views/cct_report.h"

static void free_tree(void *cct)
{
    cct_free(cct);
}

static bool plan_tree(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(run, cct_pass(evt_metric_or_main(run->trace, run->options.metric),
                                       view_keep(run, sizeof(struct cct), free_tree)));
}

static bool list_tree(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const struct cct_settings usual = {0};
    const struct cct_settings *settings = run->options.particular ? run->options.particular : &usual;
    cct_arrange(run->result, &settings->shape);
    cct_remark(run->result, run->table);
    cct_tabulate(run->result, settings->shows_paths, run->table);
    return true;
}

static void draw_folded(const struct view_run *run, struct output *output)
{
    cct_write_folded(run->result, output);
}

static void draw_dot(const struct view_run *run, struct output *output)
{
    cct_write_dot(run->result, output);
}

static void draw_flame(const struct view_run *run, struct output *output)
{
    cct_write_flame(run->result, output);
}

const struct view cct_views[] = {
    {"table", .plan = plan_tree, .tabulate = list_tree},
    {"folded", .plan = plan_tree, .tabulate = list_tree, .draw = draw_folded},
    {"dot", .plan = plan_tree, .tabulate = list_tree, .draw = draw_dot},
    {"svg", .plan = plan_tree, .tabulate = list_tree, .draw = draw_flame},
    {0},
};
