/* Draws the calling-context tree as a flame graph, with its roots at the top. The picture is complete even
 * where its script, share/report/flame.js, cannot run. */
#include <math.h>

#include "analysis/profile/views/cct_report.h"
#include "render/html/assets.h"
#include "render/plot/svg.h"

enum {
    SEARCH_WIDTH = 200,
    ROW_HEIGHT = 18,
    MAX_LEVELS = 128,
    MAX_FRAMES = 8000,
    AREA_WIDTH = SVG_WIDTH - 2 * SVG_MARGIN
};

/* Frames that are much narrower than a pixel are kept, so that they appear when the user zooms in. */
static const double least_share = 1e-5;

_Static_assert(SVG_MARGIN == 16 && AREA_WIDTH == 928 && SVG_CHARACTER == 7, "the script repeats these");

struct flame_frame {
    const struct cct_node *node;
    uint32_t level;
    double start, size; /* as fractions of the width */
};

struct flame {
    ARRAY(struct flame_frame) list;
    uint32_t levels;
    const struct palette *palette;
};

/* Lays out the frames whose share is at least `limit`. Returns false if there are too many of them. */
static bool lay_out(const struct cct *cct, double limit, struct flame *frames)
{
    double next[MAX_LEVELS + 1] = {0}; /* by depth: where the next frame starts */
    uint32_t skipped_depth = UINT32_MAX;
    frames->list.count = frames->levels = 0;
    for (size_t i = 0; i < cct->nodes.count && frames->list.count <= MAX_FRAMES; i++) {
        const struct cct_node *node = &cct->nodes.items[i];
        if (node->depth > skipped_depth || node->depth >= MAX_LEVELS)
            continue;
        double size = fmax(0, cct_share(cct, node, node->weight));
        skipped_depth = size < limit ? node->depth : UINT32_MAX;
        if (size >= limit) {
            *array_push(&frames->list) = (struct flame_frame){node, node->depth + 1, next[node->depth], size};
            frames->levels = (uint32_t)max_size(frames->levels, node->depth + 1);
        }
        next[node->depth + 1] = next[node->depth];
        next[node->depth] += size;
    }
    return frames->list.count <= MAX_FRAMES;
}

static void write_frame(const struct cct *cct, const struct palette *palette, const struct flame_frame *frame,
                        struct output *output)
{
    const struct cct_node *node = frame->node;
    double x = SVG_MARGIN + frame->start * AREA_WIDTH;
    double width = frame->size * AREA_WIDTH;
    uint32_t y = SVG_TOP + frame->level * ROW_HEIGHT;
    output_printf(output, "<g data-frame=\"%u %.10f %.10f\"><title>", frame->level, frame->start,
                  frame->size);
    char *title = name_with_site(node->name, node->site);
    svg_write_fitted(output, title, 2 * AREA_WIDTH);
    output_printf(output, "\n%s (%.2f%%)", cct_readable(cct, node->weight).text, 100 * frame->size);
    if (node->own > 0 && !cct->is_inverted)
        output_printf(output, ", own %s", cct_readable(cct, node->own).text);
    if (node->cost.present & COST_CALLS)
        output_printf(output, ", calls %s", text_count(node->cost.calls).text);
    output_printf(output, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
                  x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1,
                  palette_colour(palette, node->name, node->category));
    output_printf(output, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 13);
    if (width - 4 >= 3 * SVG_CHARACTER)
        svg_write_fitted(output, title, width - 4);
    free(title);
    output_text(output, "</text></g>\n");
}

static void write_heading(const struct cct *cct, const struct flame *frames, struct output *output)
{
    char *title =
        memory_printf("%s by %s", cct->is_inverted ? "Regions and their callers" : "Call paths", cct->metric);
    char *subtitle =
        memory_printf("Click a frame to zoom in, and the top one to zoom out. Keys: arrows, Enter, Escape.%s",
                      frames->levels == MAX_LEVELS ? " The deepest levels are left out." : "");
    svg_begin(output, SVG_TOP + (frames->levels + 2) * ROW_HEIGHT + SVG_MARGIN, title, subtitle);
    free(title);
    free(subtitle);
    output_printf(
        output,
        "<foreignObject x=\"%d\" y=\"6\" width=\"%d\" height=\"26\"><input "
        "xmlns=\"http://www.w3.org/1999/xhtml\" type=\"search\" placeholder=\"Search names\" "
        "aria-label=\"Search names\" style=\"width:100%%;box-sizing:border-box\"/></foreignObject>\n",
        SVG_WIDTH - SVG_MARGIN - SEARCH_WIDTH, SEARCH_WIDTH);
    output_printf(output, "<text data-status=\"\" role=\"status\" x=\"%d\" y=\"%u\"></text>\n", SVG_MARGIN,
                  SVG_TOP + (frames->levels + 2) * ROW_HEIGHT);
}

static void write_picture(const struct cct *cct, const struct flame *frames, struct output *output)
{
    write_heading(cct, frames, output);
    output_text(output, "<g tabindex=\"0\" cursor=\"pointer\" font-size=\"11\" fill=\"#1f2328\">\n");
    struct cct_node all = {.name = "all", .category = EVT_CLASS_IDLE, .weight = cct->total};
    write_frame(cct, frames->palette, &(struct flame_frame){.node = &all, .size = 1}, output);
    for (size_t i = 0; i < frames->list.count; i++)
        write_frame(cct, frames->palette, &frames->list.items[i], output);
    output_text(output, "</g>\n");
    output_printf(output, "<script><![CDATA[\n%s]]></script>\n", flame_script);
    svg_end(output);
}

void cct_write_flame_within(const struct cct *cct, size_t bytes, const struct palette *palette,
                            struct output *output)
{
    if (cct->total <= 0) {
        svg_nothing(output, "Call paths");
        return;
    }
    struct flame frames = {.palette = palette};
    struct output picture;
    output_to_memory(&picture);
    double limit = least_share;
    do {
        while (!lay_out(cct, limit, &frames))
            limit *= 2;
        picture.buffer.count = 0;
        write_picture(cct, &frames, &picture);
        limit *= 2;
    } while (picture.buffer.count > bytes && frames.list.count);
    output_write(output, picture.buffer.items, picture.buffer.count);
    output_discard(&picture);
    array_free(&frames.list);
}

void cct_write_flame(const struct cct *cct, struct output *output)
{
    cct_write_flame_within(cct, SIZE_MAX, NULL, output);
}
