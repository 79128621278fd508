/* The heat maps of a variance result. */
#include "analysis/variance/views/variance_report.h"
#include "render/plot/plot.h"
#include "render/table/table_write.h"

/* Performance at or below this gets the darkest shade. */
static const double DARKEST = 0.4;

typedef void heat_painter(struct output *output, const struct plot_heat *heat);

static void paint(const struct variance_result *result, enum fragment_kind kind, bool is_coarse,
                  heat_painter *painter, struct output *output)
{
    static const char *const titles[] = {"Performance of computation", "Performance of communication",
                                         "Performance of I/O"};
    const struct heat_map *map = &result->kinds[kind].map;
    ARRAY(struct plot_cell) cells = {0};
    for (size_t i = 0; i < map->rows * map->bins; i++)
        if (map->cells[i].covered)
            *array_push(&cells) =
                (struct plot_cell){(uint32_t)(i % map->bins), (uint32_t)(i / map->bins),
                                   performance_of(map->cells[i].covered, map->cells[i].lost)};
    painter(output, &(struct plot_heat){
                        .title = titles[kind],
                        .value = {"performance", COLUMN_FRACTION, PLOT_MIN},
                        .x = {.title = "time",
                              .count = map->bins,
                              .type = COLUMN_MOMENT,
                              .start = (double)map->origin,
                              .end = (double)map->origin + (double)map->bins * (double)map->width},
                        .y = {.title = "rank", .count = map->rows, .ids = result->ranks.items},
                        .cells = cells.items,
                        .cell_count = cells.count,
                        .light = 1,
                        .dark = DARKEST,
                        .is_coarse = is_coarse,
                    });
    array_free(&cells);
}

void variance_draw(const struct view_run *run, struct output *output)
{
    const struct variance_result *result = &((const struct variance *)run->result)->result;
    enum fragment_kind kind = FRAGMENT_COMPUTATION;
    for (int other = FRAGMENT_KIND_COUNT; other-- > 0;)
        if (result->kinds[other].covered)
            kind = (enum fragment_kind)other;
    paint(result, result->findings.count ? result->findings.items[0].kind : kind, run->options.is_coarse,
          plot_heat, output);
}

void variance_sketch(const struct view_run *run, struct output *output)
{
    const struct variance_result *result = &((const struct variance *)run->result)->result;
    table_write_findings(run->table, output);
    for (enum fragment_kind kind = 0; kind < FRAGMENT_KIND_COUNT; kind++) {
        if (result->kinds[kind].covered) {
            output_char(output, '\n');
            paint(result, kind, false, plot_heat_text, output);
        }
    }
}
