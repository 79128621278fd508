/* The calling-context tree as a flame graph, roots at the top. It is a whole picture without its script,
 * which finds its own <svg> element and touches nothing outside it. */
#include <math.h>

#include "analysis/profile/views/cct_report.h"
#include "base/hash.h"
#include "render/plot/svg.h"

enum { ROW_HEIGHT = 18, MAX_LEVELS = 128, MAX_FRAMES = 8000, AREA_WIDTH = SVG_WIDTH - 2 * SVG_MARGIN };

/* Frames far below a pixel are kept for zooming in. */
static const double least_share = 1e-5;

static const char script[] =
    "<script><![CDATA[\n"
    "(svg => {\n"
    "  const left = 16, width = 928, character = 7, status = svg.querySelector('[data-status]');\n"
    "  const frames = [...svg.querySelectorAll('[data-frame]')].map(g => {\n"
    "    const [depth, start, size] = g.dataset.frame.split(' ').map(Number), [tip, box, text] = "
    "g.children;\n"
    "    const name = tip.textContent.slice(0, tip.textContent.lastIndexOf('\\n'));\n"
    "    return {g, depth, start, size, box, text, name, fill: box.getAttribute('fill')};\n"
    "  });\n"
    "  const zoom = focus => frames.forEach(frame => {\n"
    "    const from = Math.max(0, (frame.start - focus.start) / focus.size);\n"
    "    const pixels = (Math.min(1, (frame.start + frame.size - focus.start) / focus.size) - from) * "
    "width;\n"
    "    const name = [...frame.name], room = Math.floor((pixels - 4) / character);\n"
    "    frame.g.setAttribute('display', pixels > 0.01 ? 'inline' : 'none');\n"
    "    frame.g.setAttribute('opacity', frame.depth < focus.depth ? 0.5 : 1);\n"
    "    frame.box.setAttribute('x', left + from * width);\n"
    "    frame.box.setAttribute('width', Math.max(0, pixels > 3 ? pixels - 1 : pixels));\n"
    "    frame.text.setAttribute('x', left + from * width + 3);\n"
    "    frame.text.textContent =\n"
    "      room < 3 ? '' : name.length > room ? name.slice(0, room - 1).join('') + '\\u2026' : frame.name;\n"
    "  });\n"
    "  const search = part => {\n"
    "    let share = 0, reached = 0;\n"
    "    for (const frame of frames) {\n"
    "      const found = part && frame.depth && frame.name.toLowerCase().includes(part.toLowerCase());\n"
    "      frame.box.setAttribute('fill', found ? '#e879f9' : frame.fill);\n"
    "      if (found && frame.start + frame.size / 2 > reached) {\n"
    "        share += frame.size;\n"
    "        reached = frame.start + frame.size;\n"
    "      }\n"
    "    }\n"
    "    status.textContent = part ? `${part}: ${(100 * share).toFixed(1)}%` : '';\n"
    "  };\n"
    "  frames.forEach(frame => frame.g.addEventListener('click', () => zoom(frame)));\n"
    "  svg.querySelector('[data-search]').addEventListener('click', () => search(prompt('Names "
    "containing')));\n"
    "})(document.currentScript.closest('svg'));\n"
    "]]></script>\n";

_Static_assert(SVG_MARGIN == 16 && AREA_WIDTH == 928 && SVG_CHARACTER == 7, "the script repeats these");

struct frame {
    const struct cct_node *node;
    uint32_t level;
    double start, size; /* as fractions of the width */
};

struct frames {
    ARRAY(struct frame) list;
    uint32_t levels;
};

/* Red to yellow for the program's own code, and a hue for each other class; the name picks the shade. */
static uint32_t colour_of(const struct cct_node *node)
{
    static const uint32_t shades[EVT_CLASS_COUNT][4] = {
        [EVT_CLASS_USER] = {0xf6a85f, 0xf8c471, 0xf2926b, 0xf7d982},
        [EVT_CLASS_MPI] = {0x8fbbe8, 0x7aaee0, 0xa5c9ee, 0x98b4e6},
        [EVT_CLASS_OPENMP_WORK] = {0x9fd39a, 0x8cc98c, 0xb2dca4, 0x98d4ac},
        [EVT_CLASS_OPENMP_WAIT] = {0x8fd0cf, 0x7cc5c8, 0xa3dad6, 0x95cdd8},
        [EVT_CLASS_GPU_API] = {0xcfd786, 0xc3cf78, 0xdadf98, 0xc9d994},
        [EVT_CLASS_GPU_KERNEL] = {0x9fd39a, 0x8cc98c, 0xb2dca4, 0x98d4ac},
        [EVT_CLASS_GPU_COMMUNICATION] = {0x8fbbe8, 0x7aaee0, 0xa5c9ee, 0x98b4e6},
        [EVT_CLASS_COPY] = {0xc2aee6, 0xb59fdf, 0xcfbeec, 0xbcb0e8},
        [EVT_CLASS_IO] = {0xc2aee6, 0xb59fdf, 0xcfbeec, 0xbcb0e8},
    };
    uint32_t colour =
        shades[node->category][hash_bytes(node->name, strlen(node->name)) % COUNT_OF(shades[0])];
    return colour ? colour : SVG_MUTED;
}

/* False if more frames than fit are at least as large as the limit. */
static bool lay_out(const struct cct *cct, double limit, struct frames *frames)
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
            *array_push(&frames->list) = (struct frame){node, node->depth + 1, next[node->depth], size};
            frames->levels = (uint32_t)max_size(frames->levels, node->depth + 1);
        }
        next[node->depth + 1] = next[node->depth];
        next[node->depth] += size;
    }
    return frames->list.count <= MAX_FRAMES;
}

static void write_frame(const struct cct *cct, const struct frame *frame, struct output *output)
{
    const struct cct_node *node = frame->node;
    double x = SVG_MARGIN + frame->start * AREA_WIDTH;
    double width = frame->size * AREA_WIDTH;
    uint32_t y = SVG_TOP + frame->level * ROW_HEIGHT;
    output_printf(output, "<g data-frame=\"%u %.10f %.10f\"><title>", frame->level, frame->start,
                  frame->size);
    svg_write_fitted(output, node->name, 2 * AREA_WIDTH);
    output_printf(output, "\n%s (%.2f%%)", cct_readable(cct, node->weight).text, 100 * frame->size);
    if (node->own > 0 && !cct->is_inverted)
        output_printf(output, ", own %s", cct_readable(cct, node->own).text);
    if (node->cost.present & COST_CALLS)
        output_printf(output, ", calls %s", text_count(node->cost.calls).text);
    output_printf(output, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
                  x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1, colour_of(node));
    output_printf(output, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + 13);
    if (width - 4 >= 3 * SVG_CHARACTER)
        svg_write_fitted(output, node->name, width - 4);
    output_text(output, "</text></g>\n");
}

static void write_heading(const struct cct *cct, const struct frames *frames, struct output *output)
{
    char *title =
        memory_printf("%s by %s", cct->is_inverted ? "Regions and their callers" : "Call paths", cct->metric);
    char *subtitle = memory_printf("Click a frame to zoom in, and the top one to zoom out.%s",
                                   frames->levels == MAX_LEVELS ? " The deepest levels are left out." : "");
    svg_begin(output, SVG_TOP + (frames->levels + 1) * ROW_HEIGHT + SVG_MARGIN, title, subtitle);
    free(title);
    free(subtitle);
    output_printf(
        output,
        "<text data-search=\"\" x=\"%d\" y=\"24\" text-anchor=\"end\" fill=\"#0969da\" cursor=\"pointer\">"
        "Search</text>\n<text data-status=\"\" x=\"%d\" y=\"42\" text-anchor=\"end\"></text>\n",
        SVG_WIDTH - SVG_MARGIN, SVG_WIDTH - SVG_MARGIN);
}

static void write_picture(const struct cct *cct, const struct frames *frames, struct output *output)
{
    write_heading(cct, frames, output);
    output_text(output, "<g cursor=\"pointer\" font-size=\"11\">\n");
    struct cct_node all = {.name = "all", .category = EVT_CLASS_IDLE, .weight = cct->total};
    write_frame(cct, &(struct frame){.node = &all, .size = 1}, output);
    for (size_t i = 0; i < frames->list.count; i++)
        write_frame(cct, &frames->list.items[i], output);
    output_text(output, "</g>\n");
    output_text(output, script);
    svg_end(output);
}

void cct_write_flame_within(const struct cct *cct, size_t bytes, struct output *output)
{
    if (cct->total <= 0) {
        svg_nothing(output, "Call paths");
        return;
    }
    struct frames frames = {0};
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
    cct_write_flame_within(cct, SIZE_MAX, output);
}
