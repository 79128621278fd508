/* The ranks that take part are dealt into slots of `grain` neighbours. Ranks and pairs are runs of
 * html_number. A pair is how far its cell lies after the one before, counting row by row, and then its
 * messages and bytes. */
#include "analysis/report/matrix.h"

#include "base/order.h"
#include "render/html/html.h"

static void write_pairs(const struct traffic *traffic, size_t grain, struct output *output)
{
    size_t slots = (traffic->ranks.count + grain - 1) / grain;
    struct order cells = {0};
    for (uint32_t i = 0; i < traffic->pairs.count; i++) {
        const struct traffic_pair *pair = &traffic->pairs.items[i];
        order_add(&cells,
                  traffic_position(traffic, pair->from) / grain * slots +
                      traffic_position(traffic, pair->to) / grain,
                  i);
    }
    order_sort(&cells);
    for (size_t first = 0, end = 0; first < cells.count; first = end) {
        int64_t count = 0, bytes = 0;
        for (; end < cells.count && cells.items[end].key == cells.items[first].key; end++) {
            count += traffic->pairs.items[cells.items[end].index].count;
            bytes = add_known(bytes, traffic->pairs.items[cells.items[end].index].bytes);
        }
        html_number(output, cells.items[first].key - (first ? cells.items[first - 1].key : 0));
        html_number(output, (uint64_t)count);
        html_number(output, (uint64_t)bytes);
    }
    array_free(&cells);
}

void page_write_matrix(const struct traffic *traffic, size_t bytes, struct output *output)
{
    static const struct html_button buttons[] = {
        {"+", "+", "Zoom in"}, {"-", "−", "Zoom out"}, {"Escape", "All", "Show all ranks"}, {0}};
    output_text(output, "<div class=\"matrix picture\" data-ranks=\"");
    for (size_t i = 0; i < traffic->ranks.count; i++)
        html_number(output, traffic->ranks.items[i] - (i ? traffic->ranks.items[i - 1] : 0));
    output_text(output, "\" data-pairs=\"");
    size_t start = output->buffer.count, grain = 1;
    for (write_pairs(traffic, grain, output); output->buffer.count - start > bytes;
         write_pairs(traffic, grain, output)) {
        output->buffer.count = start;
        grain *= 2;
    }
    output_printf(output, "\" data-grain=\"%zu\">\n", grain);
    html_canvas(output, "Drag over ranks to zoom in. Keys: arrows, + and −, Escape.", buttons);
    output_text(output, "</div>\n");
}
