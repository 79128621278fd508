#include "browser/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text/text.h"

#define NCURSES_NOMACROS
#include <curses.h>

/* These are milliseconds. After a key, the screen waits a moment for quick readings, so that it does not
 * flicker. */
enum { BUSY_WAIT = 2, IDLE_WAIT = 500, KEY_FRAME = 20, PROGRESS_FRAME = 60, ESCAPE_WAIT = 25 };

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
                                    SIGSEGV, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU};

/* A signal handler may not call endwin, so all that it needs is looked up beforehand. */
static struct {
    volatile sig_atomic_t is_armed;
    struct termios modes;
    char codes[256];
    struct sigaction earlier[NSIG];
    memory_handler *earlier_exhaustion;
} rescue;

static void restore_terminal(void)
{
    if (!rescue.is_armed)
        return;
    rescue.is_armed = false;
    file_write(STDOUT_FILENO, rescue.codes, strlen(rescue.codes));
    tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
}

static void on_fatal_signal(int number)
{
    restore_terminal();
    sigaction(number, &rescue.earlier[number], NULL);
    raise(number);
}

static void on_exhaustion(void)
{
    restore_terminal();
    rescue.earlier_exhaustion();
}

/* This must run before ncurses starts, because ncurses takes over the signals that have no handler. */
static void prepare_rescue(void)
{
    tcgetattr(STDOUT_FILENO, &rescue.modes);
    rescue.earlier_exhaustion = memory_on_exhaustion(on_exhaustion);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i];
        if (sigaction(number, NULL, &rescue.earlier[number]) == 0 &&
            rescue.earlier[number].sa_handler != SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = on_fatal_signal}, NULL);
    }
}

/* Returns the terminal's codes for a capability, or the empty text if it lacks them. */
static const char *capability(const char *name)
{
    const char *codes = tigetstr(name);
    return codes ? codes : "";
}

static void arm_rescue(void)
{
    snprintf(rescue.codes, sizeof rescue.codes, "%s%s%s%s", capability("sgr0"), capability("cnorm"),
             capability("rmkx"), capability("rmcup"));
    rescue.is_armed = true;
}

/* With eight colours, waiting stays blue and work warm or green. */
static short basic_colour(int red, int green, int blue)
{
    if (red + green + blue < 96)
        return COLOR_BLACK;
    if (blue > red - 8)
        return (short)(green > 0xa0 ? COLOR_CYAN : COLOR_BLUE);
    return (short)(green > red ? COLOR_GREEN : COLOR_YELLOW);
}

/* Returns the nearest colour in the terminal's cube of 6 by 6 by 6 colours, or -1 for the terminal's default.
 */
static short colour_number(uint32_t colour)
{
    if (!colour)
        return -1;
    if (COLORS < 256)
        return basic_colour((int)(colour >> 16), (int)(colour >> 8 & 0xff), (int)(colour & 0xff));
    int number = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        int level = (int)(colour >> shift & 0xff);
        number = 6 * number + (level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40);
    }
    return (short)(16 + number);
}

/* Pairs are made as they are needed. Once the terminal has no more, the rest is drawn without colour. */
static short pair_of(struct map *pairs, struct style style)
{
    if (!style.ink && !style.paper)
        return 0;
    short ink = colour_number(style.ink), paper = colour_number(style.paper);
    size_t known = pairs->count;
    uint32_t pair = map_number(pairs, map_pair((uint16_t)ink, (uint16_t)paper)) + 1;
    if (pair >= min_size((size_t)COLOR_PAIRS, INT16_MAX))
        return 0;
    if (pairs->count > known)
        init_pair((short)pair, ink, paper);
    return (short)pair;
}

static void put(void *pairs, int line, int column, struct style style, const char *text)
{
    attr_t attributes = (style.emphasis & EMPHASIS_BOLD ? A_BOLD : 0) |
                        (style.emphasis & EMPHASIS_REVERSE ? A_REVERSE : 0) |
                        (style.emphasis & EMPHASIS_DIM ? A_DIM : 0);
    attr_set(attributes, pair_of(pairs, style), NULL);
    mvaddstr(line, column, text);
}

static int key_of(int code)
{
    static const int keys[][2] = {
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},         {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},     {KEY_SLEFT, PRESS_SHIFT_LEFT},    {KEY_SRIGHT, PRESS_SHIFT_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},     {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},       {KEY_BACKSPACE, PRESS_BACKSPACE}, {'\b', PRESS_BACKSPACE},
        {0x7f, PRESS_BACKSPACE},    {KEY_ENTER, PRESS_ENTER},         {'\r', PRESS_ENTER}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] == code)
            return keys[i][1];
    return code <= UINT8_MAX ? code : 0;
}

static void fit_screen(struct browser *browser, struct canvas *canvas)
{
    canvas->lines = LINES;
    canvas->columns = COLS;
    browser_resize(browser, LINES, COLS);
}

/* Handles the keys that have been pressed, and returns whether there were any. */
static bool take_keys(struct browser *browser, struct canvas *canvas)
{
    enum { CONTROL_L = 12 };
    bool has_any = false;
    for (int code; !browser->has_quit && (code = getch()) != ERR; has_any = true) {
        if (code == KEY_RESIZE)
            fit_screen(browser, canvas);
        else if (code == CONTROL_L)
            clearok(curscr, TRUE);
        else
            browser_press(browser, key_of(code));
    }
    return has_any;
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool converse(struct browser *browser, struct canvas *canvas, int input, struct fault *fault)
{
    int64_t next_frame = 0;
    for (bool is_stale = true; !browser->has_quit;) {
        if (!browser_update(browser, fault))
            return false;
        bool is_busy = browser_is_busy(browser);
        if (is_stale && (!is_busy || milliseconds() >= next_frame)) {
            erase();
            browser_draw(browser, canvas);
            refresh();
            next_frame = milliseconds() + PROGRESS_FRAME;
        }
        struct pollfd keyboard = {input, POLLIN};
        if (poll(&keyboard, 1, is_busy ? BUSY_WAIT : IDLE_WAIT) > 0 &&
            keyboard.revents & (POLLHUP | POLLERR | POLLNVAL))
            return failf(fault, "the terminal has gone");
        bool has_keys = take_keys(browser, canvas);
        if (has_keys)
            next_frame =
                is_busy ? min_i64(next_frame, milliseconds() + KEY_FRAME) : milliseconds() + KEY_FRAME;
        is_stale = has_keys || is_busy;
    }
    return true;
}

static bool run_on(SCREEN *screen, struct browser *browser, int input, bool has_utf8, struct fault *fault)
{
    if (!screen || !*capability("cup"))
        return failf(fault, "TERM does not name a terminal that can move its cursor; set TERM, or redirect "
                            "the output to get an overview as text");
    const char *no_colour = getenv("NO_COLOR");
    struct map pairs = {0};
    struct canvas canvas = {.has_utf8 = has_utf8, .put = put, .context = &pairs};
    arm_rescue();
    canvas.has_colour =
        !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT);
    fit_screen(browser, &canvas);
    bool done = converse(browser, &canvas, input, fault);
    map_free(&pairs);
    return done;
}

bool terminal_run(struct browser *browser, bool has_utf8, struct fault *fault)
{
    FILE *input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!input)
        return fail_errno(fault, "/dev/tty");
    prepare_rescue();
    errno = 0;
    SCREEN *screen = newterm(NULL, stdout, input);
    if (!screen)
        memory_check_errno();
    bool done = run_on(screen, browser, fileno(input), has_utf8, fault);
    if (screen)
        endwin();
    rescue.is_armed = false;
    if (input != stdin)
        fclose(input);
    return done;
}
