/* Shades, bands, rows and regions are list items with data attributes. A band's cells are a letter for the
 * shade of each slice, and a count after a cell that repeats:
 *
 *     <li data-size="1" data-cells="aaaaaaaa12aaaaabbo">rank 0</li>
 *
 * Calls and messages are runs of html_number. A call is its start after the one before, its length and its
 * region. A message is its start after the one before, its flight, the rows of its ends, and its size plus 1.
 */
#include "analysis/report/timeline.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/order.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "render/html/html.h"

/* Past so many rows the page has only bands, and no calls. */
enum { MOST_ROWS = 16384 };

_Static_assert((int)PALETTE_DISTINCT <= (int)OVERVIEW_NAMES, "every distinct colour needs a shade");

static void write_shade(struct output *output, size_t shade, const char *colour, const char *name)
{
    output_printf(output, "<li data-shade=\"%zu\" style=\"--colour:%s\">", shade, colour);
    html_text(output, name, HTML_NAME);
    output_text(output, "</li>\n");
}

static const char *name_of_shade(const struct palette *palette, size_t shade)
{
    return palette->names.keys.items[palette->distinct.items[shade]].bytes;
}

static void write_legend(const struct results *results, struct output *output)
{
    static const struct {
        const char *colour, *name;
    } rest[SHADE_COUNT] = {[SHADE_OTHER_MPI] = {"#a9b8cc", "(other MPI)"},
                           [SHADE_OTHER] = {"#d8cbb8", "(other)"},
                           [SHADE_NOTHING] = {"var(--ground)", "(no call)"}};
    output_text(output, "<ul class=\"legend\">\n");
    for (size_t shade = 0; shade < SHADE_COUNT; shade++) {
        if (!memchr(results->overview.slices.items, (int)shade, results->overview.slices.count))
            continue;
        char colour[sizeof "#rrggbb" + 2];
        if (rest[shade].name) {
            write_shade(output, shade, rest[shade].colour, rest[shade].name);
        } else {
            const char *name = name_of_shade(&results->palette, shade);
            snprintf(colour, sizeof colour, "#%06x", palette_find(&results->palette, name));
            write_shade(output, shade, colour, name);
        }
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

/* Writes a label such as "rank 3", "rank 3.1 worker", "ranks 0-7" or "GPU 3.1-3.4". */
static void write_label(const struct results *results, struct overview_band band, bool is_plain,
                        struct output *output)
{
    const struct overview_row *rows = &results->overview.rows.items[band.first];
    const struct evt_location *first = &results->trace->locations.items[rows[0].location];
    const struct evt_location *last = &results->trace->locations.items[rows[band.size - 1].location];
    bool is_gpu = realm_of(first) == REALM_GPU;
    output_text(output, is_gpu && (band.size > 1 || !*first->name) ? "GPU "
                        : first->rank == last->rank                ? "rank "
                                                                   : "ranks ");
    if (is_plain && !is_gpu) {
        output_printf(output, "%" PRIu32, first->rank);
        if (band.size > 1)
            output_printf(output, "–%" PRIu32, last->rank);
    } else if (band.size > 1) {
        output_printf(output, "%" PRIu32 ".%" PRIu32 "–%" PRIu32 ".%" PRIu32, first->rank, first->thread,
                      last->rank, last->thread);
    } else {
        output_printf(output, "%" PRIu32 ".%" PRIu32 " ", first->rank, first->thread);
        html_text(output, first->name, HTML_NAME);
        output_text(output, first->lane ? " (overlap)" : "");
    }
    output_text(output, "</li>\n");
}

static void write_bands(const struct results *results, struct output *output)
{
    const struct overview *overview = &results->overview;
    bool is_plain = has_thread_per_rank(results->trace);
    output_text(output, "<ul hidden>\n");
    for (size_t band = 0; band < overview->bands.count; band++) {
        output_printf(output, "<li data-size=\"%" PRIu32 "\" data-cells=\"",
                      overview->bands.items[band].size);
        write_cells(&overview->slices.items[band * overview->bins.count * OVERVIEW_SLICES],
                    overview->bins.count, output);
        output_text(output, "\">");
        write_label(results, overview->bands.items[band], is_plain, output);
    }
    output_text(output, "</ul>\n");
}

static int longer_first(const void *context, uint32_t a, uint32_t b)
{
    const struct long_call *calls = context;
    return calls[a].length != calls[b].length ? COMPARE(calls[b].length, calls[a].length) : COMPARE(a, b);
}

/* Sorts the calls by row and start, with callers before their callees. */
static void sort_calls(struct longest *longest, const uint32_t *row_of, int64_t origin)
{
    struct order order = {0};
    for (uint32_t i = 0; i < longest->calls.count; i++)
        order_add(&order, (uint64_t)(longest->calls.items[i].start - origin), i);
    order_sort(&order);
    order_break_ties(&order, longer_first, longest->calls.items);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = row_of[longest->calls.items[order.items[i].index].location];
    order_sort(&order);
    /* Moving the calls in place would stall on the memory for each one, so they are copied. */
    struct long_call *sorted = memory_resize(NULL, order.count, sizeof *sorted);
    for (size_t i = 0; i < order.count; i++)
        sorted[i] = longest->calls.items[order.items[i].index];
    free(longest->calls.items);
    longest->calls.items = sorted;
    longest->calls.capacity = order.count;
    array_free(&order);
}

static void write_region(const struct results *results, const char *name, struct output *output)
{
    output_printf(output, "<li style=\"--colour:#%06x\">",
                  palette_colour(&results->palette, name, EVT_CLASS_USER));
    html_text(output, name, HTML_NAME);
    output_text(output, "</li>\n");
}

struct item_bounds {
    size_t start, end;
};

/* The rows may be written several times until they fit, so each region's list item is made only once. */
struct region_items {
    struct output text;
    ARRAY(struct item_bounds) by_row; /* by row of the trace; zero until the item is made */
};

static void copy_region(const struct results *results, struct region_items *items, uint32_t region,
                        struct output *output)
{
    struct item_bounds *bounds = array_at(&items->by_row, results->trace->row_of.items[region]);
    if (!bounds->end) {
        bounds->start = items->text.buffer.count;
        write_region(results, results->trace->regions.items[region].name, &items->text);
        bounds->end = items->text.buffer.count;
    }
    output_write(output, items->text.buffer.items + bounds->start, bounds->end - bounds->start);
}

/* Region 0 is the computation outside calls, which lies behind the calls of a row that has `data-computes`.
 */
static void write_rows(const struct results *results, struct region_items *items, struct output *output)
{
    const struct evt_trace *trace = results->trace;
    const struct long_call *calls = results->longest.calls.items;
    bool is_plain = has_thread_per_rank(trace);
    struct map numbers = {0};
    struct output regions;
    output_to_memory(&regions);
    write_region(results, OUTSIDE_CALLS, &regions);
    output_text(output, "<ul hidden>\n");
    for (uint32_t row = 0, next = 0; row < results->overview.rows.count; row++) {
        const struct overview_row *shown = &results->overview.rows.items[row];
        output_printf(output, "<li data-rank=\"%" PRIu32 "\"%s data-calls=\"",
                      trace->locations.items[shown->location].rank,
                      shown->computes_outside && !shown->has_gaps ? " data-computes" : "");
        for (int64_t before = trace->span.start;
             next < results->longest.calls.count && calls[next].location == shown->location; next++) {
            size_t known = numbers.count;
            uint32_t number = map_number(&numbers, trace->row_of.items[calls[next].region]);
            if (number == known)
                copy_region(results, items, calls[next].region, &regions);
            html_number(output, (uint64_t)(calls[next].start - before));
            html_number(output, (uint64_t)calls[next].length);
            html_number(output, (uint64_t)number + 1);
            before = calls[next].start;
        }
        output_text(output, "\">");
        write_label(results, (struct overview_band){row, 1}, is_plain, output);
    }
    output_text(output, "</ul>\n<ul class=\"regions\" hidden>\n");
    output_write(output, regions.buffer.items, regions.buffer.count);
    output_text(output, "</ul>\n");
    output_discard(&regions);
    map_free(&numbers);
}

static void write_rows_within(struct results *results, size_t bytes, struct output *output)
{
    struct region_items items = {0};
    output_to_memory(&items.text);
    for (size_t start = output->buffer.count;; output->buffer.count = start) {
        write_rows(results, &items, output);
        size_t size = output->buffer.count - start, count = results->longest.calls.count;
        if (size <= bytes || !count)
            break;
        longest_keep_calls(&results->longest, count * bytes / size);
    }
    output_discard(&items.text);
    array_free(&items.by_row);
}

struct arrow {
    int64_t sent, received, bytes;
    uint32_t from, to; /* the rows of the sender and the receiver */
};

static int by_departure(const void *left, const void *right)
{
    const struct arrow *a = left, *b = right;
    int order = COMPARE(a->sent, b->sent);
    order = order ? order : COMPARE(map_pair(a->from, a->to), map_pair(b->from, b->to));
    order = order ? order : COMPARE(a->received, b->received);
    return order ? order : COMPARE(a->bytes, b->bytes);
}

static void write_messages(const struct results *results, const uint32_t *row_of, struct output *output)
{
    ARRAY(struct arrow) arrows = {0};
    for (size_t i = 0; i < results->longest.messages.count; i++) {
        const struct long_message *message = &results->longest.messages.items[i];
        struct arrow arrow = {message->send.time, message->receive.time, message->send.bytes,
                              row_of[message->send.location], row_of[message->receive.location]};
        if (arrow.from != EVT_NONE && arrow.to != EVT_NONE)
            *array_push(&arrows) = arrow;
    }
    array_sort(&arrows, by_departure);
    for (size_t i = 0; i < arrows.count; i++) {
        const struct arrow *arrow = &arrows.items[i];
        int64_t flight = arrow->received - arrow->sent;
        html_number(output, (uint64_t)(arrow->sent - (i ? arrow[-1].sent : results->trace->span.start)));
        html_number(output, flight < 0 ? 2 * (uint64_t)-flight - 1 : 2 * (uint64_t)flight);
        html_number(output, arrow->from);
        html_number(output, arrow->to);
        html_number(output, arrow->bytes < 0 ? 0 : (uint64_t)arrow->bytes + 1);
    }
    array_free(&arrows);
}

/* Says what the page leaves out, and which programs show more. */
static void write_reach(const struct longest *longest, bool has_rows, struct output *output)
{
    output_printf(output, "<p class=\"remark reach\" data-shortest=\"%" PRId64 "\">", longest->shortest_call);
    if (!has_rows || (longest->shortest_call && !longest->calls.count))
        output_text(output, "The page has no room for single calls.");
    else if (longest->shortest_call)
        output_printf(output,
                      "The page holds the %s longest of %s calls, down to %s; a shorter one looks like time "
                      "of its caller.",
                      text_count((int64_t)longest->calls.count).text,
                      text_count((int64_t)longest->all_calls).text,
                      text_duration((double)longest->shortest_call).text);
    else
        output_text(output, "The page holds every call.");
    if (longest->has_too_many_messages)
        output_text(output, " There are too many messages to show.");
    else if (has_rows && longest->shortest_messenger)
        output_printf(output, " It holds %s of %s messages: those of calls from %s up.",
                      text_count((int64_t)longest->messages.count).text,
                      text_count((int64_t)longest->all_messages).text,
                      text_duration((double)longest->shortest_messenger).text);
    output_text(
        output,
        " To go further, and to see attributes, open the stream in <code>evt-view</code>, or zoom in and "
        "run the command above, which cuts out that window for Perfetto.</p>\n");
}

static bool fits_in_rows(const struct overview *overview)
{
    return overview->rows.count <= MOST_ROWS;
}

/* Returns the row of each location, or EVT_NONE where it has none. The caller frees the array. */
static uint32_t *rows_of_locations(const struct results *results)
{
    size_t count = results->trace->locations.count;
    uint32_t *row_of = memset(memory_zeroed(count, sizeof *row_of), 0xff, count * sizeof *row_of);
    for (uint32_t row = 0; fits_in_rows(&results->overview) && row < results->overview.rows.count; row++)
        row_of[results->overview.rows.items[row].location] = row;
    return row_of;
}

void page_prepare_timeline(struct results *results)
{
    const char *names[PALETTE_DISTINCT];
    for (size_t shade = 0; shade < results->palette.distinct.count; shade++)
        names[shade] = name_of_shade(&results->palette, shade);
    overview_shade(&results->overview, results->trace, names, results->palette.distinct.count);
    if (!fits_in_rows(&results->overview))
        return;
    uint32_t *row_of = rows_of_locations(results);
    sort_calls(&results->longest, row_of, results->trace->span.start);
    free(row_of);
}

void page_write_timeline(struct results *results, size_t bytes, struct output *output)
{
    static const struct html_button buttons[] = {
        {"c", "Calls or shares", "Switch between single calls and shares of time"},
        {"ArrowLeft", "←", "Earlier"},
        {"ArrowRight", "→", "Later"},
        {"+", "+", "Zoom in"},
        {"-", "−", "Zoom out"},
        {"Escape", "All", "Show the whole run"},
        {0}};
    const struct evt_trace *trace = results->trace;
    struct overview *overview = &results->overview;
    uint32_t *row_of = rows_of_locations(results);
    output_printf(output,
                  "<div class=\"timeline picture\" data-start=\"%" PRId64 "\" data-end=\"%" PRId64 "\"",
                  trace->span.start, trace->span.end);
    output_printf(output, " data-bins=\"%" PRIu32 "\" data-slices=\"%d\" data-messages=\"",
                  overview->bins.count, OVERVIEW_SLICES);
    write_messages(results, row_of, output);
    output_text(output, "\">\n");
    html_canvas(
        output,
        "Drag over a time, or over rows too, to zoom in. Keys: arrows, + and − for time, ] and [ for rows, "
        "n and p for calls, Enter, Escape.",
        buttons);
    write_legend(results, output);
    write_bands(results, output);
    if (fits_in_rows(overview))
        write_rows_within(results, bytes - min_size(bytes, output->buffer.count), output);
    write_reach(&results->longest, fits_in_rows(overview), output);
    output_text(output, "</div>\n");
    free(row_of);
}
