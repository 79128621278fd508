#include "browser/overview_text.h"

#include "browser/picture.h"

enum { ROWS_PER_READING = 256 };

static bool draw_rows(struct grid *grid, struct picture *picture, struct feed *feed, struct pen *pen,
                      struct fault *fault)
{
    bool done = true;
    for (size_t first = 0; done && first < grid->rows.count; first += ROWS_PER_READING) {
        size_t end = min_size(first + ROWS_PER_READING, grid->rows.count);
        struct strips_job job = {0};
        grid_plan(grid, first, end, ROWS_PER_READING, true, &job);
        done = strips_read(&job, feed, fault);
        if (done)
            grid_take(grid, &job);
        for (size_t row = first; row < end; row++, pen->line++)
            picture_draw_row(picture, *pen, &grid->rows.items[row]);
        grid_forget_slices(grid, 0, 0);
        strips_job_free(&job);
    }
    return done;
}

static void write_key(const struct picture *picture, struct pen pen)
{
    pen_printf(&pen, "A bar is as high as the share of work; %s is waiting, and a blank is idle.",
               canvas_glyph(pen.canvas, "·", "."));
    static const enum evt_location_kind kinds[] = {EVT_THREAD, EVT_GPU_STREAM};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        pen = pen_on_line(pen.canvas, pen.line + (pen.column > 0));
        picture_write_busiest(picture, &pen, kinds[i]);
    }
}

bool overview_write_text(struct feed *feed, const struct overview_text_options *options,
                         struct output *output, struct fault *fault)
{
    struct grid grid;
    struct picture picture = {&grid};
    struct text_canvas page;
    grid_open(&grid, feed_trace(feed));
    grid.bins.count = picture_fit(&picture, options->columns);
    grid_set_window(&grid, options->window.start, options->window.end - options->window.start);
    text_canvas_open(&page, options->columns, options->has_utf8);

    struct pen pen = pen_on_line(&page.canvas, 0);
    picture_write_title(&picture, &pen, options->name);
    picture_draw_axis(&picture, pen_on_line(&page.canvas, 1));
    pen = pen_on_line(&page.canvas, 2);
    bool done = draw_rows(&grid, &picture, feed, &pen, fault);
    if (done) {
        write_key(&picture, pen);
        output_write(output, page.text.buffer.items, page.text.buffer.count);
        output_char(output, '\n');
    }
    output_discard(&page.text);
    picture_free(&picture);
    grid_free(&grid);
    return done;
}
