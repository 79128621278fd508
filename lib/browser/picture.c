/* Each bin is one character, which is a bar as high as the share of work, on a background that shows the
 * waiting. Where one region fills several bins, its name is written over them. */
#include "browser/picture.h"

#include <math.h>

#include "browser/words.h"
#include "engine/call_site.h"

enum { SUM_WIDTH = 8, LEAST_NAMED_BINS = 4, BAR_STEPS = 8 };
enum { DARK_INK = 0x080808, MIXED_WORK = 0xd7af5f, MIXED_WAITING = 0x5f87af };

static const struct evt_location *location_of(const struct picture *picture, const struct row *row)
{
    return &picture->grid->trace->locations.items[row->location];
}

static bool names_threads(const struct picture *picture)
{
    return picture->grid->rows.count > picture->grid->ranks;
}

/* The caller frees the label. */
static char *label_of(const struct picture *picture, const struct row *row)
{
    const struct evt_location *location = location_of(picture, row);
    if (!names_threads(picture))
        return memory_printf("rank %u", location->rank);
    return memory_printf("%u.%u %s", location->rank, location->thread, location->name);
}

uint32_t picture_fit(struct picture *picture, int columns)
{
    size_t widest = 0;
    for (size_t i = 0; i < picture->grid->rows.count; i++) {
        char *label = label_of(picture, &picture->grid->rows.items[i]);
        widest = max_size(widest, text_width(label));
        free(label);
    }
    picture->left = (int)min_size(widest, (size_t)columns / 5) + 2;
    return (uint32_t)max_i64(1, columns - picture->left - SUM_WIDTH);
}

void picture_free(struct picture *picture)
{
    palette_free(&picture->palette);
    array_free(&picture->colours);
}

static const char *text_of(const struct picture *picture, uint32_t name)
{
    return name == NAME_OUTSIDE ? OUTSIDE_CALLS : picture->grid->trace->rows.items[name].name;
}

/* Regions get their colours as they appear. Once the warm or the cool colours are used up, they are given out
 * again from the start. */
static uint32_t colour_of(struct picture *picture, uint32_t name, enum share_kind kind)
{
    if (name == NAME_MIXED || name == NAME_OUTSIDE)
        return kind == SHARE_WORK ? MIXED_WORK : MIXED_WAITING;
    uint32_t *colour = array_at(&picture->colours, name);
    if (!*colour) {
        const struct evt_row_name *row = &picture->grid->trace->rows.items[name];
        if (max_size(picture->palette.used[0], picture->palette.used[1]) == PALETTE_FAMILY_SIZE) {
            palette_free(&picture->palette);
            picture->palette = (struct palette){0};
        }
        palette_add(&picture->palette, row->name, kind == SHARE_WAITING ? EVT_CLASS_MPI : row->category);
        *colour = palette_find(&picture->palette, row->name);
    }
    return *colour;
}

void picture_write_title(const struct picture *picture, struct pen *pen, const char *name)
{
    const struct grid *grid = picture->grid;
    struct evt_span run = grid->trace->span, window = grid->bins.span;
    size_t room = (size_t)pen->end / 3;
    const char *slash = strrchr(name, '/');
    pen_write_name(pen, slash && slash[1] && text_width(name) > room ? slash + 1 : name, room);
    pen_printf(pen, ": %s rank%s, ", text_count((int64_t)grid->ranks).text, grid->ranks == 1 ? "" : "s");
    if (grid_shows_whole_run(grid))
        pen_write(pen, "all ");
    else
        pen_printf(pen, "%s of ", text_duration((double)(window.end - window.start)).text);
    pen_write(pen, text_duration((double)(run.end - run.start)).text);
    pen_write(pen, grid->trace->flags & EVT_PARTIAL ? ", partial" : "");
    pen_write(pen, grid->trace->flags & EVT_UNALIGNED ? ", no common clock" : "");
}

/* Returns the shortest round step between ticks that leaves room for their labels. */
static int64_t tick_step(const struct bins *bins, int64_t scale, int64_t *resolution)
{
    static const int64_t factors[] = {1, 2, 5};
    double bin = (double)(bins->span.end - bins->span.start) / bins->count;
    for (*resolution = 1; *resolution <= EVT_TIME_LIMIT / 10; *resolution *= 10)
        for (size_t i = 0; i < COUNT_OF(factors); i++)
            if ((double)(factors[i] * *resolution) >=
                bin * (double)(strlen(words_for_moment(scale, scale, *resolution).text) + 4))
                return factors[i] * *resolution;
    return EVT_TIME_LIMIT;
}

void picture_draw_axis(const struct picture *picture, struct pen pen)
{
    const struct bins *bins = &picture->grid->bins;
    int64_t scale = max_i64(llabs(bins->span.start), llabs(bins->span.end)), resolution;
    int64_t step = tick_step(bins, scale, &resolution), first = bins->span.start / step * step;
    int right = picture->left + (int)bins->count;
    for (int64_t time = first + (first < bins->span.start ? step : 0); time < bins->span.end; time += step) {
        struct number_text label = words_for_moment(time, scale, resolution);
        int column = picture->left + (int)bins_find(bins, time);
        if (column < pen.column || column + (int)strlen(label.text) >= right)
            continue;
        pen.column = column;
        pen_printf(&pen, "%s%s", canvas_glyph(pen.canvas, "▏", "|"), label.text);
    }
    pen.column = right;
    pen_printf(&pen, "%*s", SUM_WIDTH, "work");
}

/* Leaves out the start that many names share, such as "MPI_" or a namespace, if the name is cut anyway. */
static const char *telling_part(const char *name, size_t columns)
{
    if (!name[text_fitting(name, columns)])
        return name;
    const char *end = name + strcspn(name, "(<"), *colon = memrchr(name, ':', (size_t)(end - name));
    if (colon && colon > name && colon[-1] == ':' && colon + 1 < end)
        return colon + 1;
    return name + (text_starts_with(name, "MPI_") ? strlen("MPI_") : 0);
}

/* Without colour, work is solid and waiting is dotted. */
static void draw_call(struct picture *picture, struct pen *pen, uint32_t name, enum share_kind kind,
                      uint32_t bins)
{
    const struct canvas *canvas = pen->canvas;
    struct pen call = {canvas, pen->line, pen->column, pen->column + (int)bins};
    uint32_t colour = canvas->has_colour ? colour_of(picture, name, kind) : 0;
    if (colour)
        call.style = (struct style){.ink = DARK_INK, .paper = colour};
    if (bins >= LEAST_NAMED_BINS) {
        pen_write(&call, canvas_glyph(canvas, "▏", "|"));
        pen_write(&call, telling_part(text_of(picture, name), bins - 1));
    }
    call.style.ink = colour;
    pen_fill(&call, kind == SHARE_WORK ? canvas_glyph(canvas, "█", "#") : canvas_glyph(canvas, "·", "."),
             call.end);
    pen->column = call.end;
}

static void draw_bar(struct picture *picture, struct pen *pen, const struct slice *slice)
{
    static const char *const bars[][BAR_STEPS + 1] = {{" ", "_", "_", "-", "-", "=", "=", "#", "#"},
                                                      {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    const struct canvas *canvas = pen->canvas;
    float work = slice->shares[SHARE_WORK], waiting = slice->shares[SHARE_WAITING];
    bool is_rest_waiting = waiting > 0 && waiting >= 1 - work - waiting;
    long height = lroundf(work * BAR_STEPS);
    if (!height && work > 0 && !is_rest_waiting)
        height = 1; /* a short kernel on an idle stream must not vanish */
    pen->style = (struct style){0};
    if (canvas->has_colour && height)
        pen->style.ink = colour_of(picture, slice->names[SHARE_WORK], SHARE_WORK);
    if (canvas->has_colour && is_rest_waiting)
        pen->style.paper = colour_of(picture, slice->names[SHARE_WAITING], SHARE_WAITING);
    bool is_dotted = !height && waiting > 0;
    if (is_dotted)
        pen->style.ink = pen->style.paper; /* on colour the dot is only for those who copy the text */
    pen_write(pen, is_dotted ? canvas_glyph(canvas, "·", ".") : bars[canvas->has_utf8][height]);
}

static enum share_kind main_share(const struct slice *slice)
{
    return slice->shares[SHARE_WAITING] > slice->shares[SHARE_WORK] ? SHARE_WAITING : SHARE_WORK;
}

/* Returns the name that fills the slice, or NAME_MIXED if none does. */
static uint32_t sole_name(const struct slice *slice)
{
    return slice && slice->has_one_name ? slice->names[main_share(slice)] : NAME_MIXED;
}

static void draw_slices(struct picture *picture, struct pen *pen, const struct row *row)
{
    const struct grid *grid = picture->grid;
    for (uint32_t bin = 0, end = 1; bin < grid->bins.count; bin = end++) {
        const struct slice *slice = grid_slice(grid, row, bin);
        uint32_t name = sole_name(slice);
        while (name != NAME_MIXED && end < grid->bins.count && sole_name(grid_slice(grid, row, end)) == name)
            end++;
        pen->column = picture->left + (int)bin;
        if (name != NAME_MIXED)
            draw_call(picture, pen, name, main_share(slice), end - bin);
        else if (slice)
            draw_bar(picture, pen, slice);
    }
}

void picture_draw_row(struct picture *picture, struct pen pen, const struct row *row)
{
    struct style own = pen.style;
    char *label = label_of(picture, row);
    pen_write(&pen, own.emphasis ? ">" : " ");
    pen_write_name(&pen, label, (size_t)picture->left - 2);
    free(label);
    draw_slices(picture, &pen, row);
    const struct strip *strip = grid_strip(picture->grid, row, false);
    pen.column = picture->left + (int)picture->grid->bins.count;
    pen.style = (struct style){own.emphasis & EMPHASIS_BOLD};
    pen_printf(&pen, "%*s", SUM_WIDTH, strip ? text_duration((double)strip->sums[SHARE_WORK]).text : "...");
}

void picture_draw_chart_level(struct picture *picture, struct pen pen, const struct chart *chart,
                              size_t depth)
{
    const struct evt_trace *trace = picture->grid->trace;
    const struct chart_cell *cells = &chart->cells.items[depth * chart->bins.count];
    for (uint32_t bin = 0, end = 1; bin < chart->bins.count; bin = end++) {
        while (end < chart->bins.count && cells[end].call == cells[bin].call)
            end++;
        pen.column = picture->left + (int)bin;
        if (cells[bin].call) {
            uint32_t name = trace->regions.items[cells[bin].region].row;
            draw_call(picture, &pen, name, share_kind_of(trace, name), end - bin);
        }
    }
}

static int64_t work_of(const struct picture *picture, const struct row *row)
{
    return grid_strip(picture->grid, row, false)->sums[SHARE_WORK];
}

/* Returns the mean work of the same thread on all ranks, since other threads have other tasks. Returns 0 if
 * there is nothing to compare. */
static double mean_of_peers(const struct picture *picture, const struct evt_location *location)
{
    const struct grid *grid = picture->grid;
    double sum = 0;
    size_t peers = 0;
    for (const struct row *row = grid->rows.items; row < grid->rows.items + grid->rows.count; row++) {
        if (location_of(picture, row)->thread == location->thread &&
            location_of(picture, row)->kind == location->kind) {
            sum += (double)work_of(picture, row);
            peers++;
        }
    }
    return peers > 1 && !(grid->trace->flags & EVT_UNRELATED_RANKS) ? sum / (double)peers : 0;
}

void picture_write_busiest(const struct picture *picture, struct pen *pen, enum evt_location_kind kind)
{
    const struct grid *grid = picture->grid;
    if (grid->rows.count < 2 || grid_count_known(grid) < grid->rows.count)
        return;
    const struct row *busiest = NULL;
    for (const struct row *row = grid->rows.items; row < grid->rows.items + grid->rows.count; row++)
        if (location_of(picture, row)->kind == kind &&
            work_of(picture, row) > (busiest ? work_of(picture, busiest) : 0))
            busiest = row;
    if (!busiest)
        return;
    char *label = label_of(picture, busiest);
    double work = (double)work_of(picture, busiest),
           mean = mean_of_peers(picture, location_of(picture, busiest));
    pen_printf(pen, "Most %swork: ", kind == EVT_GPU_STREAM ? "GPU " : "");
    pen_write_name(pen, label, (size_t)pen->end / 4);
    pen_printf(pen, ", %s", text_duration(work).text);
    if (mean > 0)
        pen_printf(pen, ", %.0f%% over the mean", 100 * fmax(0, work / mean - 1));
    pen_write(pen, ".");
    free(label);
}
