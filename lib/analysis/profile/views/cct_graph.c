/* The calling-context tree for other tools: folded stacks and Graphviz. */
#include <math.h>

#include "analysis/profile/views/cct_report.h"

enum { DOT_LABEL_BYTES = 60 };

/* In folded stacks a semicolon would start another frame, and a line end would start another stack. */
static void write_frame(struct output *output, const char *name)
{
    size_t start = output->buffer.count;
    text_write(output, *name ? name : "(unnamed)", TEXT_TERMINAL);
    for (size_t i = start; i < output->buffer.count; i++)
        if (output->buffer.items[i] == ';')
            output->buffer.items[i] = ':';
}

void cct_write_folded(const struct cct *cct, struct output *output)
{
    struct output stack = {0};
    output_to_memory(&stack);
    ARRAY(size_t) ends = {0}; /* by depth: the length of the stack above it */
    uint32_t summary_depth = UINT32_MAX;
    for (const struct cct_node *node = cct->nodes.items; node && node < cct->nodes.items + cct->nodes.count;
         node++) {
        if (node->depth <= summary_depth)
            summary_depth = node->category == EVT_CLASS_SUMMARY ? node->depth : UINT32_MAX;
        stack.buffer.count = *array_at(&ends, node->depth);
        output_text(&stack, node->depth ? ";" : "");
        char *title = name_with_site(node->name, node->site);
        write_frame(&stack, title);
        free(title);
        *array_at(&ends, node->depth + 1) = stack.buffer.count;
        if (node->own <= 0 || summary_depth != UINT32_MAX)
            continue;
        struct evt_value own = cct_value(cct, node->own);
        output_write(output, stack.buffer.items, stack.buffer.count);
        if (own.type == EVT_INTEGER)
            output_printf(output, " %lld\n", (long long)own.bits);
        else
            output_printf(output, " %f\n", evt_number(own));
    }
    array_free(&ends);
    output_discard(&stack);
}

/* In a label Graphviz reads entities, and gives backslashes a meaning. */
static void write_dot_name(struct output *output, const char *name)
{
    size_t size = strnlen(name, DOT_LABEL_BYTES);
    while (size && (name[size] & 0xc0) == 0x80)
        size--;
    for (const char *end = name + size; name < end;) {
        size_t plain = min_size(strcspn(name, "\\"), (size_t)(end - name));
        char *part = memory_printf("%.*s", (int)plain, name);
        text_write(output, part, TEXT_MARKUP);
        free(part);
        name += plain;
        for (; name < end && *name == '\\'; name++)
            output_text(output, "\\\\");
    }
    output_text(output, *name ? "..." : "");
}

static void write_dot_node(const struct cct *cct, uint32_t index, struct output *output)
{
    const struct cct_node *node = &cct->nodes.items[index];
    double share = fmax(0, cct_share(cct, node, node->weight));
    output_printf(output, "  n%u [label=\"", index);
    char *title = name_with_site(node->name, node->site);
    write_dot_name(output, title);
    free(title);
    output_printf(output, "\\n%s (%.1f%%)", cct_readable(cct, node->weight).text, 100 * share);
    if (!cct->is_inverted && node->own != node->weight)
        output_printf(output, ", own %s", cct_readable(cct, node->own).text);
    output_printf(output, "\", fillcolor=\"0.05 %.3f 1\"];\n",
                  0.75 * sqrt(fmax(0, cct_share(cct, node, node->own))));
    if (node->parent == EVT_NONE)
        return;
    output_printf(output, "  n%u -> n%u [penwidth=%.2f%s", node->parent, index, 0.5 + 4 * share,
                  cct->is_inverted ? ", dir=back" : "");
    if (node->cost.present & COST_CALLS)
        output_printf(output, ", label=\"%s x\"", text_count(node->cost.calls).text);
    output_text(output, "];\n");
}

void cct_write_dot(const struct cct *cct, struct output *output)
{
    output_text(output,
                "digraph cct {\n"
                "  rankdir=LR;\n"
                "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", fontsize=11];\n"
                "  edge [color=gray40, fontname=\"sans-serif\", fontsize=9];\n");
    for (uint32_t i = 0; i < cct->nodes.count; i++)
        write_dot_node(cct, i, output);
    output_text(output, "}\n");
}
