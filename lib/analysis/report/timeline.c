/* Shades and bands are elements with data attributes. A band's cells are a letter for the shade of each
 * slice, and a count after a cell that repeats:
 *
 *     <li data-cells="aaaaaaaa12aaaaabbo">rank 0</li>
 */
#include "analysis/report/timeline.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "render/html/html.h"

enum { OTHER_MPI_COLOUR = 0x8499b3, OTHER_COLOUR = 0xd8cbb8, OUTSIDE_COLOUR = 0xf3f4f6 };

/* Communicating and waiting are blue, and nothing else is. */
static const uint32_t waiting_colours[OVERVIEW_NAMES] = {0x2f68b0, 0x7fb4e8, 0x1b3560, 0x3fa7c4,
                                                         0xb5d5f2, 0x5a5fc0, 0x1d6f85, 0x9b9fe6,
                                                         0x4f8be0, 0x8fd6e3, 0x3c3a8c, 0x567494};
static const uint32_t working_colours[OVERVIEW_NAMES] = {0xee8a2d, 0xe9c545, 0xd2604f, 0x6aab5f,
                                                         0xf4b98a, 0xa0714f, 0xe58bb8, 0xb5d485,
                                                         0xa864a8, 0x9a9a3a, 0x9c2f4f, 0x2f7348};

static bool is_waiting(const struct evt_trace *trace, const char *name)
{
    enum evt_class category = trace->rows.items[evt_find_row(trace, name)].category;
    return category == EVT_CLASS_MPI || category == EVT_CLASS_OPENMP_WAIT ||
           category == EVT_CLASS_GPU_COMMUNICATION || category == EVT_CLASS_IDLE;
}

static void write_shade(struct output *output, size_t shade, uint32_t colour, const char *name)
{
    output_printf(output, "<li data-shade=\"%zu\" style=\"--colour:#%06x\">", shade, colour);
    html_text(output, name, HTML_NAME);
    output_text(output, "</li>\n");
}

static void write_legend(const struct evt_trace *trace, const struct overview *overview,
                         struct output *output)
{
    static const struct {
        uint32_t colour;
        const char *name;
    } rest[SHADE_COUNT] = {[SHADE_OTHER_MPI] = {OTHER_MPI_COLOUR, "(other MPI)"},
                           [SHADE_OTHER] = {OTHER_COLOUR, "(other)"},
                           [SHADE_OUTSIDE] = {OUTSIDE_COLOUR, "(no call)"}};
    const uint32_t *waiting = waiting_colours, *working = working_colours;
    output_text(output, "<ul class=\"legend\">\n");
    for (size_t shade = 0; shade < SHADE_COUNT; shade++) {
        if (!memchr(overview->slices.items, (int)shade, overview->slices.count))
            continue;
        if (shade < overview->names.count)
            write_shade(output, shade,
                        is_waiting(trace, overview->names.items[shade]) ? *waiting++ : *working++,
                        overview->names.items[shade]);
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

/* "rank 3", "rank 3.1 worker", "ranks 0-7", "GPU 3.1-3.4". */
static void write_label(const struct evt_trace *trace, const struct overview_band *band, bool is_plain,
                        struct output *output)
{
    const struct evt_location *first = &trace->locations.items[band->first],
                              *last = &trace->locations.items[band->last];
    bool is_gpu = realm_of(first) == REALM_GPU;
    output_text(output, is_gpu && (band->size > 1 || !*first->name) ? "GPU "
                        : first->rank == last->rank                 ? "rank "
                                                                    : "ranks ");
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

static void write_tools(const struct bins *bins, struct output *output)
{
    output_printf(output,
                  "<div class=\"tools\"><span>Drag to zoom in, double-click to see all. "
                  "A row stacks its innermost calls by their share of the time, down to %s.</span>\n"
                  "<button data-move=\"-0.5\" aria-label=\"Earlier\">←</button>\n"
                  "<button data-move=\"0.5\" aria-label=\"Later\">→</button>\n"
                  "<button data-zoom=\"0.5\" aria-label=\"Zoom in\">+</button>\n"
                  "<button data-zoom=\"2\" aria-label=\"Zoom out\">−</button></div>\n",
                  text_duration((double)(bins->span.end - bins->span.start) / bins->count).text);
}

void page_write_timeline(const struct evt_trace *trace, const struct overview *overview,
                         struct output *output)
{
    const struct bins *bins = &overview->bins;
    output_printf(output, "<div class=\"timeline\" data-start=\"%" PRId64 "\" data-end=\"%" PRId64 "\"",
                  bins->span.start, bins->span.end);
    output_printf(output, " data-bins=\"%" PRIu32 "\" data-slices=\"%d\">\n", bins->count, OVERVIEW_SLICES);
    write_tools(bins, output);
    output_text(output, "<noscript>The timeline needs JavaScript.</noscript><canvas></canvas>\n"
                        "<div class=\"selection\"></div><div class=\"tip\" hidden></div>\n<ul hidden>\n");
    bool is_plain = has_thread_per_rank(trace);
    for (size_t band = 0; band < overview->bands.count; band++) {
        output_text(output, "<li data-cells=\"");
        write_cells(&overview->slices.items[band * bins->count * OVERVIEW_SLICES], bins->count, output);
        output_text(output, "\">");
        write_label(trace, &overview->bands.items[band], is_plain, output);
        output_text(output, "</li>\n");
    }
    output_text(output, "</ul>\n");
    write_legend(trace, overview, output);
    output_text(output, "</div>\n");
}
