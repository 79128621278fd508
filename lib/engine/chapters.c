/* A chapter is made in a slot, and stays there until its turn. The thread that finishes the first chapter in
 * line writes it, and all finished ones behind it. There are about twice as many slots as threads, so that a
 * thread can go on while its last chapter waits. */
#include "engine/chapters.h"

#include "base/files/deflate.h"
#include "engine/parallel.h"

struct slot {
    struct output text; /* It comes first, so that send_early can find the slot from it. */
    struct book *book;
    size_t chapter;
    bool is_finished;
    struct deflater *deflater;
    struct gzip_piece piece;
};

struct book {
    struct chapters *chapters;
    struct output *output;
    struct slot *slots;
    size_t slot_count;

    pthread_mutex_t lock;
    pthread_cond_t has_advanced;
    size_t next; /* the first chapter that is not yet written */
    struct gzip_sum total;
    struct fault fault;
};

/* Waits until fewer than `most` unwritten chapters come before this one, or something has failed. */
static void lock_when_within(struct book *book, size_t chapter, size_t most)
{
    pthread_mutex_lock(&book->lock);
    while (chapter - book->next >= most && book->fault.kind == FAULT_NONE)
        pthread_cond_wait(&book->has_advanced, &book->lock);
}

static void compress_slot(struct slot *slot)
{
    if (!slot->book->chapters->is_gzip)
        return;
    if (!slot->deflater)
        slot->deflater = deflater_new();
    gzip_compress(slot->deflater, &slot->text.buffer, &slot->piece);
}

/* The caller must hold the lock. */
static void send_slot(struct book *book, struct slot *slot)
{
    if (book->fault.kind == FAULT_NONE && book->chapters->is_gzip)
        gzip_add(book->output, &book->total, &slot->piece);
    else if (book->fault.kind == FAULT_NONE)
        output_send(book->output, &slot->text.buffer);
    output_ok(book->output, &book->fault);
    book->chapters->size += slot->text.buffer.count;
    slot->text.buffer.count = 0;
}

/* Writes out a slot that its chapter has filled before ending. A failure is stored in the slot's output. */
static bool send_early(struct output *text, const struct bytes *buffer)
{
    (void)buffer;
    struct slot *slot = (struct slot *)text;
    compress_slot(slot);
    lock_when_within(slot->book, slot->chapter, 1);
    send_slot(slot->book, slot);
    fault_forward(&text->fault, &slot->book->fault);
    pthread_mutex_unlock(&slot->book->lock);
    return true;
}

static bool make_chapter(void *context, size_t chapter, unsigned worker, struct fault *fault)
{
    struct book *book = context;
    struct slot *slot = &book->slots[chapter % book->slot_count];
    lock_when_within(book, chapter, book->slot_count);
    bool done = fault_forward(fault, &book->fault);
    pthread_mutex_unlock(&book->lock);
    if (!done)
        return false;

    slot->chapter = chapter;
    array_reserve(&slot->text.buffer, CHAPTER_MEMORY);
    done = book->chapters->make(book->chapters->context, chapter, worker, &slot->text, fault);
    compress_slot(slot);

    pthread_mutex_lock(&book->lock);
    fault_forward(&book->fault, fault);
    slot->is_finished = done;
    for (; (slot = &book->slots[book->next % book->slot_count])->is_finished; book->next++) {
        send_slot(book, slot);
        slot->is_finished = false;
    }
    done = fault_forward(fault, &book->fault);
    pthread_mutex_unlock(&book->lock);
    pthread_cond_broadcast(&book->has_advanced);
    return done;
}

bool chapters_write(struct chapters *chapters, struct output *output, struct fault *fault)
{
    struct book book = {.chapters = chapters,
                        .output = output,
                        .slot_count = 2 * (size_t)chapters->jobs - 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_advanced = PTHREAD_COND_INITIALIZER};
    book.slots = memory_zeroed(book.slot_count, sizeof *book.slots);
    for (struct slot *slot = book.slots; slot < book.slots + book.slot_count; slot++) {
        output_to_memory(&slot->text);
        slot->text.is_terminal = output->is_terminal;
        slot->text.write = send_early;
        slot->book = &book;
    }
    if (chapters->is_gzip)
        gzip_begin(output);
    bool done = parallel_run(chapters->count, chapters->jobs, make_chapter, &book, fault);
    if (done && chapters->is_gzip)
        gzip_end(output, book.total);
    for (struct slot *slot = book.slots; slot < book.slots + book.slot_count; slot++) {
        output_discard(&slot->text);
        free(slot->deflater);
        array_free(&slot->piece.deflated);
    }
    free(book.slots);
    return done;
}
