/* The views of who sent how much to whom: as a list of pairs, as a square matrix, and summed by rank. */
#include <stdio.h>

#include "analysis/comm/traffic.h"
#include "analysis/comm/views/parts.h"
#include "base/text/text.h"
#include "render/table/table_write.h"

enum { MAX_DENSE_RANKS = 2048, SKETCH_PAIRS = 24 };
enum { SENDER, RECEIVER, COUNT, BYTES };

bool comm_plan_traffic(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(run, traffic_pass(view_keep(run, sizeof(struct traffic), traffic_free)));
}

static void describe(const struct view_run *run)
{
    const struct traffic *traffic = run->result;
    struct table *table = run->table;
    int64_t count = 0;
    int64_t bytes = EVT_UNKNOWN;
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        count += traffic->pairs.items[i].count;
        bytes = add_known(bytes, traffic->pairs.items[i].bytes);
    }
    if (traffic->pairs.count)
        table_finding(table, "The ranks sent %s message%s (%s), between %s pair%s of ranks.",
                      text_count(count).text, count == 1 ? "" : "s",
                      bytes < 0 ? "sizes unknown" : text_bytes((double)bytes).text,
                      text_count((int64_t)traffic->pairs.count).text, traffic->pairs.count == 1 ? "" : "s");
    else
        comm_remark_no_messages(run->trace, table);
    if (traffic->one_sided)
        table_finding(
            table,
            "One-sided transfers are not included. The trace has %s of them, and --view mpi shows them.",
            text_count((int64_t)traffic->one_sided).text);
    if (traffic->without_peer)
        table_remark(table, "left out %s sends that name no receiver",
                     text_count((int64_t)traffic->without_peer).text);
    if (traffic->is_as_recorded)
        table_remark(table, "the source does not say which communicator a message used, so receivers are as "
                            "recorded; they are world ranks only for messages on MPI_COMM_WORLD");
}

static const struct column pair_columns[] = {{"sender", COLUMN_ID},
                                             {"receiver", COLUMN_ID},
                                             {"count", COLUMN_COUNT},
                                             {"bytes", COLUMN_BYTES, COLUMN_BAR}};

static void list_pairs(const struct traffic *traffic, struct table *table)
{
    table_add_columns(table, pair_columns, COUNT_OF(pair_columns));
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        const struct traffic_pair *pair = &traffic->pairs.items[i];
        table_integer(table, pair->from);
        table_integer(table, pair->to);
        table_integer(table, pair->count);
        table_known(table, pair->bytes);
    }
}

bool comm_matrix(struct view_run *run, struct fault *fault)
{
    (void)fault;
    describe(run);
    list_pairs(run->result, run->table);
    return true;
}

static void fill_square(const struct traffic *traffic, bool counts, struct table *table)
{
    table_add_column(table, "sender", COLUMN_ID, 0);
    for (size_t to = 0; to < traffic->ranks.count; to++) {
        char name[NUMBER_TEXT_SIZE];
        snprintf(name, sizeof name, "%u", traffic->ranks.items[to]);
        table_add_column(table, name, counts ? COLUMN_COUNT : COLUMN_BYTES, 0);
    }
    size_t next = 0;
    for (size_t from = 0; from < traffic->ranks.count; from++) {
        table_integer(table, traffic->ranks.items[from]);
        for (size_t to = 0; to < traffic->ranks.count; to++) {
            const struct traffic_pair *pair = &traffic->pairs.items[next];
            bool sent = next < traffic->pairs.count && pair->from == traffic->ranks.items[from] &&
                        pair->to == traffic->ranks.items[to];
            table_known(table, !sent ? 0 : counts ? pair->count : pair->bytes);
            next += sent;
        }
    }
}

bool comm_dense(struct view_run *run, struct fault *fault)
{
    struct traffic *traffic = run->result;
    traffic_list_all_ranks(traffic, run->trace);
    if (traffic->ranks.count > MAX_DENSE_RANKS)
        return failf(fault, "%zu ranks are too many for the dense view, which takes %d; use --view matrix",
                     traffic->ranks.count, MAX_DENSE_RANKS);
    describe(run);
    fill_square(traffic, run->options.metric && text_equals(run->options.metric, "count"), run->table);
    return true;
}

struct direction {
    int64_t count, bytes, peers;
};

static void add_pair(struct direction *direction, const struct traffic_pair *pair)
{
    direction->bytes = add_known(direction->peers++ ? direction->bytes : EVT_UNKNOWN, pair->bytes);
    direction->count += pair->count;
}

static void sum_by_rank(const struct traffic *traffic, struct table *table)
{
    static const struct column columns[] = {
        {"rank", COLUMN_ID},
        {"sent_count", COLUMN_COUNT},
        {"sent_bytes", COLUMN_BYTES, COLUMN_BAR},
        {"receivers", COLUMN_COUNT},
        {"received_count", COLUMN_COUNT},
        {"received_bytes", COLUMN_BYTES, COLUMN_BAR},
        {"senders", COLUMN_COUNT},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    struct direction(*sums)[2] = memory_zeroed(traffic->ranks.count, sizeof *sums);
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        const struct traffic_pair *pair = &traffic->pairs.items[i];
        add_pair(&sums[traffic_position(traffic, pair->from)][SENDER], pair);
        add_pair(&sums[traffic_position(traffic, pair->to)][RECEIVER], pair);
    }
    for (size_t i = 0; i < traffic->ranks.count; i++) {
        table_integer(table, traffic->ranks.items[i]);
        for (size_t side = SENDER; side <= RECEIVER; side++) {
            table_integer(table, sums[i][side].count);
            table_known(table, sums[i][side].bytes);
            table_integer(table, sums[i][side].peers);
        }
    }
    free(sums);
}

bool comm_ranks(struct view_run *run, struct fault *fault)
{
    (void)fault;
    traffic_list_all_ranks(run->result, run->trace);
    describe(run);
    sum_by_rank(run->result, run->table);
    return true;
}

void comm_draw_ranks(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    bool counts = comm_shows_counts(table, options, "sent_bytes");
    plot_table(output, table,
               &(struct table_plot){
                   .title = "Point-to-point traffic by rank",
                   .value = {counts ? "messages" : "bytes", counts ? COLUMN_COUNT : COLUMN_BYTES, PLOT_MEAN},
                   .x = {.title = "rank"},
                   .x_column = "rank",
                   .series = {{"sent", counts ? "sent_count" : "sent_bytes"},
                              {"received", counts ? "received_count" : "received_bytes"}}});
}

static void shade(const struct view_run *run, struct output *output,
                  void (*plot)(struct output *, const struct plot_heat *))
{
    const struct traffic *traffic = run->result;
    bool counts = comm_shows_counts(run->table, &run->options, "bytes");
    struct plot_cell *cells = memory_zeroed(traffic->pairs.count, sizeof *cells);
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        const struct traffic_pair *pair = &traffic->pairs.items[i];
        cells[i] =
            (struct plot_cell){traffic_position(traffic, pair->to), traffic_position(traffic, pair->from),
                               (double)(counts ? pair->count : max_i64(pair->bytes, 0))};
    }
    plot(output, &(struct plot_heat){
                     .title = "Communication matrix",
                     .value = {counts ? "Messages" : "Bytes", counts ? COLUMN_COUNT : COLUMN_BYTES},
                     .x = {.title = "receiver", .count = traffic->ranks.count, .ids = traffic->ranks.items},
                     .y = {.title = "sender", .count = traffic->ranks.count, .ids = traffic->ranks.items},
                     .cells = cells,
                     .cell_count = traffic->pairs.count});
    free(cells);
}

void comm_draw_matrix(const struct view_run *run, struct output *output)
{
    shade(run, output, plot_heat);
}

/* It sorts and shortens the copy from time to time, so that it never holds a second table of all pairs. */
static void copy_heaviest(const struct table *table, const char *weight, struct table *copy,
                          struct fault *fault)
{
    for (size_t row = 0; row < table_row_count(table); row++) {
        for (size_t column = SENDER; column <= BYTES; column++) {
            const struct cell *cell = table_cell(table, row, column);
            table_integer_if(copy, cell->type != CELL_ABSENT, cell->integer);
        }
        bool is_due = table_row_count(copy) == 4 * (size_t)SKETCH_PAIRS || row + 1 == table_row_count(table);
        if (is_due && row >= SKETCH_PAIRS && table_sort(copy, weight, fault))
            table_keep_rows(copy, SKETCH_PAIRS);
    }
}

/* Writes the shaded matrix above the table. If there are many pairs, the table shows only the heaviest. */
void comm_sketch_matrix(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    bool counts = comm_shows_counts(table, options, "bytes");
    shade(run, output, plot_heat_text);
    output_char(output, '\n');

    struct table copy = {0};
    table_add_columns(&copy, pair_columns, COUNT_OF(pair_columns));
    for (size_t i = 0; i < table->findings.count; i++)
        table_finding(&copy, "%s", table->findings.items[i]);
    if (table_row_count(table) > SKETCH_PAIRS)
        table_finding(&copy, "The %d heaviest follow; --sort sender lists them all.", SKETCH_PAIRS);
    copy_heaviest(table, counts ? "count" : "bytes", &copy, &output->fault);
    table_write(&copy, &(struct table_style){0}, output, &output->fault);
    table_free(&copy);
}
