/* Shades and bands are elements with data attributes. A band's cells are a letter for the shade of each
 * slice, and a count after a cell that repeats:
 *
 *     <li data-cells="aaaaaaaa12aaaaabbo">rank 0</li>
 */
#include "report/page/timeline.h"

#include <inttypes.h>

#include "report/page/html.h"
#include "report/plot/svg.h"

enum { OTHER_MPI_COLOUR = 0x6f8196, OUTSIDE_COLOUR = 0xf3f4f6, OTHER_COLOUR = 0xb9bfc7 };

_Static_assert((int)OVERVIEW_NAMES <= (int)SVG_PALETTE_SIZE, "each name has a colour");

static void write_shade(struct output *output, size_t shade, uint32_t colour, const char *name)
{
    output_printf(output, "<li data-shade=\"%zu\" style=\"--colour:#%06x\">", shade, colour);
    html_text(output, name, HTML_NAME);
    output_text(output, "</li>\n");
}

static void write_legend(const struct overview *overview, struct output *output)
{
    static const struct {
        uint32_t colour;
        const char *name;
    } rest[SHADE_COUNT] = {[SHADE_OTHER_MPI] = {OTHER_MPI_COLOUR, "(other MPI)"},
                           [SHADE_OTHER] = {OTHER_COLOUR, "(other)"},
                           [SHADE_OUTSIDE] = {OUTSIDE_COLOUR, "(no call)"}};
    output_text(output, "<ul class=\"legend\">\n");
    for (size_t shade = 0; shade < SHADE_COUNT; shade++) {
        if (!memchr(overview->slices.items, (int)shade, overview->slices.count))
            continue;
        if (shade < overview->names.count)
            write_shade(output, shade, svg_palette[shade], overview->names.items[shade]);
        else
            write_shade(output, shade, rest[shade].colour, rest[shade].name);
    }
    output_text(output, "</ul>\n");
}

static void write_cells(const uint8_t *slices, size_t count, struct output *output)
{
    for (size_t first = 0, end; first < count; first = end) {
        const uint8_t *cell = &slices[first * OVERVIEW_SLICES];
        for (end = first + 1;
             end < count && memcmp(cell, &slices[end * OVERVIEW_SLICES], OVERVIEW_SLICES) == 0;)
            end++;
        for (size_t slice = 0; slice < OVERVIEW_SLICES; slice++)
            output_char(output, (char)('a' + cell[slice]));
        if (end - first > 1)
            text_write_integer(output, (int64_t)(end - first));
    }
}

static bool has_thread_per_rank(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->locations.count; i++)
        if (realm_of(&trace->locations.items[i]) == REALM_CPU && trace->locations.items[i].thread)
            return false;
    return true;
}

/* "rank 3", "rank 3.1 worker", "rank 3.1-3.4", "GPU, ranks 0-7". */
static void write_label(const struct evt_trace *trace, const struct overview_band *band, bool is_plain,
                        struct output *output)
{
    const struct evt_location *first = &trace->locations.items[band->first],
                              *last = &trace->locations.items[band->last];
    bool is_gpu = realm_of(first) == REALM_GPU;
    output_text(output, is_gpu ? "GPU " : first->rank == last->rank ? "rank " : "ranks ");
    if (is_plain && !is_gpu) {
        output_printf(output, "%" PRIu32, first->rank);
        if (band->size > 1)
            output_printf(output, "–%" PRIu32, last->rank);
    } else if (band->size > 1) {
        output_printf(output, "%" PRIu32 ".%" PRIu32 "–%" PRIu32 ".%" PRIu32, first->rank, first->thread,
                      last->rank, last->thread);
    } else {
        output_printf(output, "%" PRIu32 ".%" PRIu32 " ", first->rank, first->thread);
        html_text(output, first->name, HTML_NAME);
    }
}

void timeline_write(const struct evt_trace *trace, const struct overview *overview, struct output *output)
{
    const struct bins *bins = &overview->bins;
    output_printf(output,
                  "<div class=\"timeline\" data-start=\"%" PRId64 "\" data-end=\"%" PRId64
                  "\" data-bins=\"%" PRIu32 "\" data-slices=\"%d\">\n"
                  "<div class=\"tools\"><span>Drag to zoom in, double-click to see all. A row stacks its "
                  "innermost calls by their share of each %s.</span>"
                  "<button data-move=\"-0.5\" aria-label=\"Earlier\">←</button><button data-move=\"0.5\" "
                  "aria-label=\"Later\">→</button>"
                  "<button data-zoom=\"0.5\" aria-label=\"Zoom in\">+</button><button data-zoom=\"2\" "
                  "aria-label=\"Zoom out\">−</button></div>\n"
                  "<noscript>The timeline needs JavaScript.</noscript><canvas></canvas><div class=\"tip\" "
                  "hidden></div>\n<ul hidden>\n",
                  bins->span.start, bins->span.end, bins->count, OVERVIEW_SLICES,
                  text_duration((double)(bins->span.end - bins->span.start) / bins->count).text);
    bool is_plain = has_thread_per_rank(trace);
    for (size_t band = 0; band < overview->bands.count; band++) {
        output_text(output, "<li data-cells=\"");
        write_cells(&overview->slices.items[band * bins->count * OVERVIEW_SLICES], bins->count, output);
        output_text(output, "\">");
        write_label(trace, &overview->bands.items[band], is_plain, output);
        output_text(output, "</li>\n");
    }
    output_text(output, "</ul>\n");
    write_legend(overview, output);
    output_text(output, "</div>\n");
}
