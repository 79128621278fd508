/* Finds the threads of a file, which by default has no thread ids.
 *
 * Threads follow each other, youngest first, and so do the pieces of each. Every record says when its
 * thread's previous one was taken, so a thread's pieces link up, and the one that links to time 0 is its
 * oldest. */
#include "formats/caliper/file.h"

/* Pieces that follow each other both in the file and in time. */
struct run {
    size_t first, end;
};

static bool may_share_thread(const struct cali_piece *a, const struct cali_piece *b)
{
    return (a->rank == EVT_NONE || b->rank == EVT_NONE || a->rank == b->rank) &&
           (!a->has_thread_id || !b->has_thread_id || a->thread_id == b->thread_id);
}

/* Returns whether a piece continues the previous one after records that were left out. It does not if it
 * links to the next piece instead. */
static bool goes_on(const struct cali_file *file, size_t index)
{
    const struct cali_piece *piece = &file->pieces.items[index];
    bool links_to_next = index + 1 < file->pieces.count && piece->previous == piece[1].last_time;
    return piece->previous > 0 && piece->previous >= piece[-1].last_time && !links_to_next &&
           may_share_thread(piece, piece - 1);
}

static bool precedes(const struct cali_file *file, struct run older, struct run newer)
{
    const struct cali_piece *last = &file->pieces.items[older.end - 1],
                            *first = &file->pieces.items[newer.first];
    return first->previous != 0 && last->last_time <= first->first_time && may_share_thread(last, first);
}

static void add_to_thread(struct cali_thread *thread, const struct cali_piece *piece)
{
    thread->rank = piece->rank == EVT_NONE ? thread->rank : piece->rank;
    thread->id = piece->has_thread_id ? piece->thread_id : thread->id;
    thread->has_id |= piece->has_thread_id;
    thread->is_master |= piece->is_master;
    thread->has_messages |= piece->has_messages;
    thread->piece_count++;
}

/* A thread's id takes precedence over the links, so that records find their thread even after they were
 * sorted differently. */
static uint32_t thread_of_run(struct cali_file *file, struct run run, struct run before, struct interner *ids,
                              struct map *threads_by_id)
{
    const struct cali_piece *pieces = file->pieces.items, *last = &pieces[run.end - 1];
    uint32_t thread = before.end && precedes(file, run, before) ? pieces[before.first].thread
                                                                : (uint32_t)file->threads.count;
    if (last->has_thread_id) {
        int64_t key[] = {last->rank, last->thread_id};
        uint32_t id = interner_add(ids, key, sizeof key);
        if (map_get(threads_by_id, id) == MAP_ABSENT)
            map_put(threads_by_id, id, thread);
        thread = map_get(threads_by_id, id);
    }
    if (thread == file->threads.count)
        *array_push(&file->threads) = (struct cali_thread){.rank = file->rank, .number = thread};
    return thread;
}

/* Returns the number of gaps at which only the order of the file says that the thread goes on. */
static uint64_t find_threads(struct cali_file *file)
{
    struct interner ids = {0};
    struct map threads_by_id = {0};
    struct cali_piece *pieces = file->pieces.items;
    uint64_t guesses = 0;
    for (struct run run = {0}, before = {0}; run.end < file->pieces.count; before = run) {
        for (run.first = run.end++; run.end < file->pieces.count && goes_on(file, run.end); run.end++)
            guesses +=
                !pieces[run.end].has_thread_id && pieces[run.end].previous != pieces[run.end - 1].last_time;
        uint32_t thread = thread_of_run(file, run, before, &ids, &threads_by_id);
        for (size_t i = run.first; i < run.end; i++) {
            pieces[i].thread = thread;
            add_to_thread(&file->threads.items[thread], &pieces[i]);
        }
    }
    interner_free(&ids);
    map_free(&threads_by_id);
    return guesses;
}

static int compare_pieces(const void *first, const void *second)
{
    const struct cali_piece *a = first, *b = second;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->first_time != b->first_time)
        return COMPARE(a->first_time, b->first_time);
    return a->previous != b->previous ? COMPARE(a->previous, b->previous)
                                      : COMPARE(a->extent.offset, b->extent.offset);
}

/* The main thread comes first. The others follow from the oldest, which is the last in the file. */
static int compare_threads(const void *first, const void *second)
{
    const struct cali_thread *a = first, *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->is_master != b->is_master ? COMPARE(b->is_master, a->is_master) : COMPARE(b->number, a->number);
}

void cali_order_pieces(struct cali_file *file, struct import *import)
{
    import_note(import, EVT_NONE, EVT_GUESSED, "which thread the records after a gap belong to",
                find_threads(file));
    array_sort(&file->pieces, compare_pieces);
    struct cali_thread *threads = file->threads.items;
    for (size_t i = 1; i < file->threads.count; i++)
        threads[i].first_piece = threads[i - 1].first_piece + threads[i - 1].piece_count;
    array_sort(&file->threads, compare_threads);
    for (size_t i = 0; i < file->threads.count; i++)
        threads[i].number = i && threads[i].rank == threads[i - 1].rank ? threads[i - 1].number + 1 : 0;
}
