#include "record/tick_clock.h"

#include "base/files/file.h"
#include "base/text/text.h"

enum {
    WIDEST_READING = 400,  /* ticks; a longer one was interrupted */
    MEASUREMENT = 2000000, /* nanoseconds */
    RATE_TOLERANCE = 4096, /* one part in this many, or 25 ns in a span */
    SLOWEST_TICK = 4,      /* nanoseconds */
};

bool tick_counter_is_trusted;

/* The kernel has checked that all processors count alike and at one rate, or it would use another source. */
void tick_clocks_prepare(void)
{
    char source[16];
    file_read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    tick_counter_is_trusted = text_equals(source, "tsc\n");
}

static void measure_rate(struct tick_clock *clock)
{
    int64_t time = clock->anchor.time - clock->measured.time;
    uint64_t ticks = clock->anchor.ticks - clock->measured.ticks;
    if (time < MEASUREMENT)
        return;
    bool is_plausible = ticks > (uint64_t)time / SLOWEST_TICK;
    uint64_t rate = is_plausible ? (uint64_t)(((int128)time << TICK_RATE_SHIFT) / ticks) : 0;
    uint64_t change = rate > clock->rate ? rate - clock->rate : clock->rate - rate;
    clock->is_steady = change < rate / RATE_TOLERANCE;
    clock->rate = rate;
    clock->measured = clock->anchor;
}

void tick_clock_set(struct tick_clock *clock, uint64_t before, int64_t time, uint64_t after)
{
    clock->latest = max_i64(clock->latest, time);
    clock->span = 0;
    if (after - before > WIDEST_READING)
        return;
    clock->anchor = (struct tick_reading){.ticks = before + (after - before) / 2, .time = time};
    measure_rate(clock);
    clock->span = clock->is_steady ? TICK_SPAN : 0;
}
