/* The view of collectives by operation and size. It shows how much of their time is waiting, and how fast the
 * transfer is. */
#include "analysis/advice.h"
#include "analysis/comm/collective_costs.h"
#include "analysis/comm/views/parts.h"
#include "base/text/text.h"

bool comm_collectives_plan(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(
        run, collective_costs_pass(view_keep(run, sizeof(struct collective_costs), collective_costs_free)));
}

static void comment(const struct view_run *run, struct collective_cost total)
{
    const struct collective_costs *costs = run->result;
    if (total.paired_calls && total.wait + total.transfer)
        table_finding(
            run->table,
            "Of %s in collectives, %s is waiting for other ranks; evt-waits --view causes names them.",
            text_duration((double)(total.wait + total.transfer)).text,
            text_duration((double)total.wait).text);
    if (total.paired_calls < total.calls)
        table_caution(run->table,
                      "%s of %s calls lack partners on a common clock; their waiting counts as transfer, so "
                      "the network "
                      "may be faster than shown",
                      text_count(total.calls - total.paired_calls).text, text_count(total.calls).text);
    if (costs->nonblocking)
        table_remark(run->table, "nonblocking collectives are left out; the trace has %s of them",
                     text_count((int64_t)costs->nonblocking).text);
    else if (!total.calls)
        view_explain_lack(run, "the trace has no collectives whose ranks are known; %s",
                          advice_for(run->trace, LACKS_COLLECTIVES));
}

bool comm_collectives_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const struct column columns[] = {
        {"operation", COLUMN_TEXT},   {"on", COLUMN_TEXT},
        {"ranks", COLUMN_COUNT},      {"bytes", COLUMN_BYTES},
        {"calls", COLUMN_COUNT},      {"wait_ns", COLUMN_TIME},
        {"transfer_ns", COLUMN_TIME}, {"bus_bytes_per_s", COLUMN_RATE},
    };
    const struct collective_costs *costs = run->result;
    const struct collective_cost *rows = costs->rows.items;
    struct collective_cost total = {0};
    table_add_columns(run->table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < costs->rows.count; i++) {
        const struct collective_cost *cost = &rows[i];
        table_text(run->table, evt_kinds[EVT_COLLECTIVE].fields[0].choices[cost->operation]);
        table_text(run->table, cost->is_on_gpu ? "gpu" : "host");
        table_integer_if(run->table, cost->ranks, cost->ranks);
        table_integer_if(run->table, cost->bytes >= 0, cost->bytes);
        table_integer(run->table, cost->calls);
        table_integer_if(run->table, cost->paired_calls, cost->wait);
        table_integer(run->table, cost->transfer);
        table_real(run->table, collective_bus_bandwidth(cost));
        total.calls += cost->calls;
        total.paired_calls += cost->paired_calls;
        total.wait += cost->wait;
        total.transfer += cost->transfer;
    }
    comment(run, total);
    return true;
}
