#include "formats/chrome/write.h"

#include "formats/chrome/paint.h"

static bool select_location(void *context, size_t window, uint32_t location, struct fault *fault)
{
    (void)window;
    struct canvas *canvas = context;
    canvas_select(canvas, location);
    return output_ok(canvas->output, fault);
}

bool chrome_write(struct feed *feed, struct output *output, struct fault *fault)
{
    struct viewer viewer = {.feed = feed};
    struct written_definitions written = {0};
    struct canvas canvas = {.viewer = &viewer, .output = output, .written = &written};
    struct painter painter = canvas_painter(select_location);
    bool done = viewer_survey(&viewer, fault);
    if (done) {
        canvas_write_head(&canvas);
        done = viewer_draw(&viewer, &painter, &canvas, fault);
    }
    if (done) {
        canvas_write_tail(&canvas);
        viewer_note_omissions(&viewer);
    }
    canvas_free(&canvas);
    written_definitions_free(&written);
    viewer_free(&viewer);
    return done;
}
