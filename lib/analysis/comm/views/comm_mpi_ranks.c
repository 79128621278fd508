/* Shows the time that each rank spends in MPI as a table, as a histogram, and in a few sentences. */
#include "analysis/comm/mpi_profile.h"
#include "analysis/comm/traffic.h"
#include "analysis/comm/views/parts.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/bins.h"
#include "engine/tally.h"

/* The facts that a recorder may have stored about each rank. Each column is named after its metadata key. */
enum { HOST, ELAPSED, USER, SYSTEM, PEAK_MEMORY, FACT_COUNT };

static const struct column fact_columns[FACT_COUNT] = {
    {"host", COLUMN_TEXT, COLUMN_SPARSE},
    {"elapsed_ns", COLUMN_TIME},
    {"user_ns", COLUMN_TIME, COLUMN_SPARSE},
    {"system_ns", COLUMN_TIME, COLUMN_SPARSE},
    {"peak_memory_bytes", COLUMN_BYTES, COLUMN_SPARSE},
};

struct facts {
    const char *values[FACT_COUNT];
};

/* Returns an array with one entry for each of the profile's ranks. */
static struct facts *facts_of(const struct evt_trace *trace, const struct mpi_profile *profile)
{
    struct facts *facts = memory_zeroed(profile->ranks.count, sizeof *facts);
    struct map indices = {0};
    for (uint32_t i = 0; i < profile->ranks.count; i++)
        map_put(&indices, profile->ranks.items[i].rank, i);
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[i];
        if (location->thread == 0 && *location->host && map_get(&indices, location->rank) != MAP_ABSENT)
            facts[map_get(&indices, location->rank)].values[HOST] = location->host;
    }
    for (size_t i = 0; i < trace->metadata.count; i++) {
        const struct evt_metadata *entry = &trace->metadata.items[i];
        uint32_t index = map_get(&indices, entry->rank);
        for (size_t fact = 0; fact < FACT_COUNT && index != MAP_ABSENT; fact++)
            if (text_equals(entry->key, fact_columns[fact].name))
                facts[index].values[fact] = entry->value;
    }
    map_free(&indices);
    return facts;
}

static int64_t number_or(const char *text, int64_t otherwise)
{
    int64_t number;
    const char *end = text ? text + strlen(text) : NULL;
    return text && decimal_scaled(text, end, 0, &number) == end ? number : otherwise;
}

static void add_rank(const struct mpi_rank *rank, const struct facts *facts, bool is_excerpt,
                     struct table *table)
{
    int64_t calls = rank->sums[MPI_COMMUNICATION].time ? EVT_UNKNOWN : 0;
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        calls = add_known(calls, rank->sums[kind].calls);
    int64_t elapsed = number_or(facts->values[ELAPSED], rank->elapsed);
    /* The time that the recorder measured also includes the parts of the run that the stream does not
     * cover. */
    int64_t recorded = is_excerpt || rank->unrecorded ? rank->elapsed : elapsed;
    table_integer(table, rank->rank);
    table_known(table, calls);
    table_known(table, rank->sums[MPI_COMMUNICATION].bytes);
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        table_integer(table, rank->sums[kind].time);
    table_real(table, (double)rank->sums[MPI_COMMUNICATION].time / (double)recorded);
    table_text(table, facts->values[HOST]);
    table_integer(table, elapsed);
    for (size_t fact = USER; fact < FACT_COUNT; fact++)
        table_known(table, number_or(facts->values[fact], EVT_UNKNOWN));
}

static struct tally times_of(const struct mpi_profile *profile, enum mpi_kind kind)
{
    struct tally times = {0};
    for (size_t i = 0; i < profile->ranks.count; i++)
        tally_add(&times, profile->ranks.items[i].sums[kind].time);
    return times;
}

static void add_histogram(const struct mpi_profile *profile, size_t count, struct table *table)
{
    struct tally times = times_of(profile, MPI_COMMUNICATION);
    struct bins bins = {.span = {times.min, times.max}, .count = times.min < times.max ? (uint32_t)count : 1};
    int64_t *counts = memory_zeroed(bins.count, sizeof *counts);
    for (size_t i = 0; i < profile->ranks.count; i++)
        counts[bins_find(&bins, profile->ranks.items[i].sums[MPI_COMMUNICATION].time)]++;
    for (uint32_t bin = 0; bin < bins.count; bin++) {
        table_integer(table, bins_edge(&bins, bin));
        table_integer(table, bins_edge(&bins, bin + 1));
        table_integer(table, counts[bin]);
    }
    free(counts);
}

void comm_list_mpi_ranks(const struct evt_trace *trace, const struct mpi_profile *profile, size_t bins,
                         struct table *table)
{
    static const struct column histogram[] = {
        {"min_ns", COLUMN_TIME}, {"max_ns", COLUMN_TIME}, {"ranks", COLUMN_COUNT, COLUMN_BAR}};
    static const struct column columns[] = {
        {"rank", COLUMN_ID},
        {"calls", COLUMN_COUNT},
        {"bytes", COLUMN_BYTES, COLUMN_SPARSE},
        {"communication_ns", COLUMN_TIME, COLUMN_BAR},
        {"io_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"setup_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"communication_share", COLUMN_FRACTION},
    };
    bool has_rows = profile->has_calls && !profile->is_merged;
    if (bins) {
        table_add_columns(table, histogram, COUNT_OF(histogram));
        if (has_rows)
            add_histogram(profile, bins, table);
        return;
    }
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_columns(table, fact_columns, FACT_COUNT);
    bool is_excerpt = false;
    for (size_t i = 0; i < trace->stages.count; i++)
        is_excerpt |= text_starts_with(trace->stages.items[i], "evt-filter ");
    struct facts *facts = facts_of(trace, profile);
    for (size_t i = 0; has_rows && i < profile->ranks.count; i++)
        add_rank(&profile->ranks.items[i], &facts[i], is_excerpt, table);
    free(facts);
}

struct rank_time {
    int64_t time;
    uint32_t rank;
};

static int by_time(const void *left, const void *right)
{
    const struct rank_time *a = left;
    const struct rank_time *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->rank, b->rank);
}

void comm_summarise_mpi_ranks(const struct mpi_profile *profile, struct table *table)
{
    size_t count = profile->ranks.count;
    if (count < 2 || profile->is_merged)
        return;
    struct rank_time *ranks = memory_zeroed(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct rank_time){profile->ranks.items[i].sums[MPI_COMMUNICATION].time,
                                      profile->ranks.items[i].rank};
    qsort(ranks, count, sizeof *ranks, by_time);
    const struct rank_time *median = &ranks[(count - 1) / 2];
    table_finding(table,
                  "The time in communication is %s at the least (rank %u), %s at the median (rank %u) and %s "
                  "at the most (rank %u).",
                  text_duration((double)ranks[0].time).text, ranks[0].rank,
                  text_duration((double)median->time).text, median->rank,
                  text_duration((double)ranks[count - 1].time).text, ranks[count - 1].rank);
    free(ranks);
    struct tally io = times_of(profile, MPI_IO);
    if (io.sum)
        table_finding(table, "A rank spends %s in MPI-IO at the least, %s on average and %s at the most.",
                      text_duration((double)io.min).text, text_duration((double)io.sum / (double)count).text,
                      text_duration((double)io.max).text);
}
