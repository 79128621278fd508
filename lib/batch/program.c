#include "batch/program.h"

#include "base/files/folder.h"
#include "base/text/expression.h"
#include "base/text/text.h"

/* Two runs are of one program if they share these percentages of the smaller and of the larger set of
 * regions. */
enum { PERCENT_OF_SMALLER = 80, PERCENT_OF_LARGER = 50 };

static void add_region(struct program *program, const char *name)
{
    static const char everywhere[] = "@(main|[(]*|MPI_Init*|MPI_Finalize*|MPI_Comm_rank*|MPI_Comm_size*)";
    if (!shell_pattern_matches_any_case(everywhere, name))
        interner_add(&program->regions, name, strlen(name));
}

/* Finds the program's name in the metadata of evt-record, TAU, Caliper or Projections. An interpreter's name
 * does not count, since it says nothing about the script. */
static char *name_in(const struct evt_trace *trace)
{
    static const char keys[] = "@(program|Executable|executablepath|command)";
    for (size_t i = 0; i < trace->metadata.count; i++) {
        if (!shell_pattern_matches(keys, trace->metadata.items[i].key))
            continue;
        const char *value = trace->metadata.items[i].value;
        bool has_arguments = text_equals(trace->metadata.items[i].key, "command");
        char *path = memory_printf("%.*s", (int)strcspn(value, has_arguments ? " " : ""), value);
        bool is_useful = !shell_pattern_matches("@(|python*|julia|java|a.out)", path_name(path));
        char *name = is_useful ? memory_printf("%s", path_name(path)) : NULL;
        free(path);
        return name;
    }
    return NULL;
}

struct feed *program_read_profile(const char *stream, unsigned jobs, struct flat_profile *flat,
                                  struct fault *fault)
{
    struct feed *feed = feed_open(stream, 0, fault);
    if (!feed)
        return NULL;
    feed_set_jobs(feed, jobs);
    if (flat_profile_of(feed, &(struct flat_options){0}, flat, fault))
        return feed;
    feed_close(feed);
    return NULL;
}

void program_describe(struct program *program, const struct evt_trace *trace, const struct flat_profile *flat)
{
    program->name = name_in(trace);
    free(evt_ranks(trace, &program->ranks));
    for (size_t i = 0; i < flat->rows.count; i++)
        add_region(program, flat->rows.items[i].name);
}

void program_load(struct program *program, struct history *history, int64_t run)
{
    sqlite3_stmt *row =
        history_query(history, "SELECT ranks, is_named, program FROM runs WHERE id = ?", "i", run);
    while (history_row(history, row)) {
        program->ranks = (size_t)sqlite3_column_int64(row, 0);
        program->name = sqlite3_column_int(row, 1) ? memory_printf("%s", history_text(row, 2)) : NULL;
    }
    row = history_query(history, "SELECT region FROM regions WHERE run = ?", "i", run);
    while (history_row(history, row))
        add_region(program, history_text(row, 0));
}

bool program_is_same(const struct program *a, const struct program *b)
{
    if (a->name && b->name)
        return text_equals(a->name, b->name);
    size_t shared = 0;
    for (size_t i = 0; i < a->regions.keys.count; i++) {
        struct interned name = a->regions.keys.items[i];
        shared += interner_find(&b->regions, name.bytes, name.size) != MAP_ABSENT;
    }
    return 100 * shared >= PERCENT_OF_SMALLER * min_size(a->regions.keys.count, b->regions.keys.count) &&
           100 * shared >= PERCENT_OF_LARGER * max_size(a->regions.keys.count, b->regions.keys.count);
}

/* Returns the latest run of a similar program that has no name, or 0. It must have the same format, because
 * two formats come from two tools, whose costs differ. Each program is compared by its latest run alone. */
static int64_t find_like(const struct program *program, struct history *history, int64_t run)
{
    sqlite3_stmt *row =
        history_query(history,
                      "SELECT id, program FROM runs WHERE program IS NOT NULL AND NOT is_named"
                      " AND id <> ?1 AND format = (SELECT format FROM runs WHERE id = ?1)"
                      " ORDER BY id DESC",
                      "i", run);
    struct interner compared = {0};
    int64_t like = 0;
    while (!like && history_row(history, row)) {
        size_t known = compared.keys.count;
        if (interner_add(&compared, history_text(row, 1), strlen(history_text(row, 1))) < known)
            continue;
        struct program other = {0};
        program_load(&other, history, sqlite3_column_int64(row, 0));
        like = program_is_same(program, &other) ? sqlite3_column_int64(row, 0) : 0;
        program_free(&other);
    }
    if (like)
        sqlite3_finalize(row);
    interner_free(&compared);
    return like;
}

/* A program without a name is called after its first trace, with the run's number if that is taken. */
void program_enter(const struct program *program, struct history *history, int64_t run)
{
    history_run(history,
                "UPDATE runs SET is_named = ?1 IS NOT NULL, program = coalesce("
                " ?1, (SELECT program FROM runs WHERE id = ?2), 'like ' || trace ||"
                " iif('like ' || trace IN (SELECT program FROM runs WHERE id <> ?3), ' #' || id, ''))"
                " WHERE id = ?3",
                "tii", program->name, program->name ? 0 : find_like(program, history, run), run);
}

void program_free(struct program *program)
{
    free(program->name);
    interner_free(&program->regions);
}
