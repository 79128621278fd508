#include "record/core/sampler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/files/file.h"
#include "record/core/thread.h"
#include "record/core/unwind.h"

enum {
    STACK_COPY = 32 << 10,
    LARGEST_RING = 1 << 20, /* lasts 120 ms; less is taken where locked memory is scarce */
    SMALLEST_RING = 128 << 10,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* This holds a record that was taken out of a ring, or the stack of a sleeping thread. Use it only under the
 * lock. */
static uint64_t copy[(STACK_COPY + 1024) / sizeof(uint64_t)];

static int open_event(pid_t thread)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLER_PERIOD,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = unwind_register_mask(),
        .sample_stack_user = STACK_COPY,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

const char *sampler_obstacle(void)
{
    if (!unwind_register_mask())
        return "this evtools was built without libdw, or for a processor whose stacks it cannot read";
    int descriptor = open_event(0);
    if (descriptor < 0)
        return errno == EACCES || errno == EPERM
                   ? "the kernel forbids perf events; kernel.perf_event_paranoid must be 2 or less"
                   : "the kernel does not offer perf events";
    close(descriptor);
    return NULL;
}

/* The mapping keeps the event alive, so its descriptor can be closed, and takes none away from the program.
 */
static void begin(struct sampler *sampler, pid_t thread)
{
    sampler->has_begun = true;
    sampler->asleep_path = EVT_NONE;
    int descriptor = open_event(thread);
    for (size_t size = LARGEST_RING; descriptor >= 0 && !sampler->ring && size >= SMALLEST_RING; size /= 2) {
        sampler->ring_size = size + (size_t)getpagesize();
        void *ring = mmap(NULL, sampler->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        sampler->ring = ring == MAP_FAILED ? NULL : ring;
    }
    if (descriptor >= 0)
        close(descriptor);
    if (!sampler->ring)
        evt_note(process.trace, EVT_DROPPED, "the samples of threads for which the kernel refused them", 1);
}

static bool is_of_use(const struct thread *thread, int64_t time)
{
    return time < thread->in_call_since && time >= process.started_at && process_records_at(time);
}

static void keep(struct sampler *sampler, struct sample sample)
{
    size_t count = sampler->samples.count;
    if (sample.path != EVT_NONE && (count == 0 || sampler->samples.items[count - 1].time <= sample.time))
        *array_push(&sampler->samples) = sample;
}

/* Records are made of whole words, and may wrap around the ring's end. */
static void copy_words(const struct perf_event_mmap_page *ring, uint64_t position, size_t first, size_t count)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t start = (position + first * sizeof *copy) % ring->data_size;
    size_t size = count * sizeof *copy;
    size_t before_end = min_size(size, ring->data_size - start);
    memcpy(copy + first, data + start, before_end);
    memcpy((char *)(copy + first) + before_end, data, size - before_end);
}

/* The words of a sample are its header, its time, the kind of its registers, the registers, the size of the
 * stack, the stack, and the number of bytes used. */
static void take_sample(struct thread *thread, uint64_t position, size_t words)
{
    enum { TIME = 1, REGISTER_KIND, REGISTERS };
    struct sampler *sampler = &thread->sampler;
    size_t stack = REGISTERS + (size_t)__builtin_popcountll(unwind_register_mask()) + 1;
    if (words <= stack || words > COUNT_OF(copy))
        return;
    copy_words(sampler->ring, position, 0, stack);
    int64_t time = (int64_t)copy[TIME] + process.clock_shift;
    sampler->has_worked = true;
    if (copy[REGISTER_KIND] != PERF_SAMPLE_REGS_ABI_64 || !is_of_use(thread, time) || time > process_time())
        return;
    copy_words(sampler->ring, position, words - 1, 1);
    size_t used = min_size(copy[words - 1] / sizeof *copy, words - 1 - stack);
    copy_words(sampler->ring, position, stack, used);
    struct snapshot snapshot = {
        .registers = copy + REGISTERS, .stack = copy + stack, .stack_size = used * sizeof *copy};
    keep(sampler, (struct sample){time, SAMPLER_PERIOD, unwind_path(&snapshot)});
}

static void drain(struct thread *thread)
{
    struct perf_event_mmap_page *ring = thread->sampler.ring;
    if (!ring)
        return;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t position = ring->data_tail; position < head;) {
        struct perf_event_header header;
        copy_words(ring, position, 0, 1);
        memcpy(&header, copy, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE) {
            take_sample(thread, position, header.size / sizeof *copy);
        } else if (header.type == PERF_RECORD_LOST) {
            copy_words(ring, position, 0, 3); /* header, id and count */
            evt_note(process.trace, EVT_REMARK, "samples that came faster than they were read", copy[2]);
        }
        position += header.size;
        __atomic_store_n(&ring->data_tail, position, __ATOMIC_RELEASE);
    }
}

/* The kernel shows a blocked thread as its system call, six arguments, stack pointer and program counter. */
static bool find_sleeper(pid_t thread, struct snapshot *snapshot)
{
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    file_read_start(path, text, sizeof text);
    char *rest;
    snapshot->waits_for_thread = strtol(text, &rest, 10) == SYS_futex;
    if (rest == text)
        return false;
    while (*rest == ' ') {
        snapshot->stack_pointer = snapshot->program_counter;
        snapshot->program_counter = strtoull(rest + 1, &rest, 16);
    }
    return true;
}

static uint32_t path_of_sleeper(const struct thread *thread)
{
    struct snapshot snapshot = {.stack = copy};
    if (!find_sleeper(thread->id, &snapshot))
        return EVT_NONE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gave the address as a number. */
    struct iovec from = {(void *)(uintptr_t)snapshot.stack_pointer, STACK_COPY};
    ssize_t size =
        syscall(SYS_process_vm_readv, thread->id, &(struct iovec){copy, STACK_COPY}, 1, &from, 1, 0);
    snapshot.stack_size = size > 0 ? (size_t)size : 0;
    return unwind_path(&snapshot);
}

/* The stack is only to be trusted if the thread has not run while it was copied. */
static void sample_asleep(struct thread *thread)
{
    struct sampler *sampler = &thread->sampler;
    int64_t time = process_time();
    if (!is_of_use(thread, time))
        return;
    int64_t cpu_time = clock_read(thread->cpu_clock);
    if (cpu_time != sampler->cpu_time || sampler->asleep_path == EVT_NONE) {
        bool has_run_throughout = cpu_time - sampler->cpu_time >= SAMPLER_POLL_INTERVAL;
        uint32_t path = has_run_throughout ? EVT_NONE : path_of_sleeper(thread);
        sampler->asleep_path =
            path != EVT_NONE && clock_read(thread->cpu_clock) == cpu_time ? path : EVT_NONE;
        sampler->cpu_time = cpu_time;
    }
    keep(sampler, (struct sample){time, SAMPLER_POLL_INTERVAL, sampler->asleep_path});
}

/* A library's helper thread that only ever sleeps is left out. */
void sampler_poll(struct thread *thread)
{
    struct sampler *sampler = &thread->sampler;
    pthread_mutex_lock(&lock);
    if (!sampler->has_begun)
        begin(sampler, thread->id);
    drain(thread);
    if (sampler->ring && (sampler->has_worked || thread->sight != THREAD_UNSEEN))
        sample_asleep(thread);
    pthread_mutex_unlock(&lock);
}

int64_t sampler_first_time(struct thread *thread)
{
    const struct sampler *sampler = &thread->sampler;
    pthread_mutex_lock(&lock);
    drain(thread);
    int64_t time = sampler->samples.count ? sampler->samples.items[0].time : THREAD_NO_TIME;
    pthread_mutex_unlock(&lock);
    return time;
}

/* Makes room at the block's end and fills it backwards, so that each record moves once. An attribute has its
 * record's time, so no sample comes between the two. */
static void interleave(struct evt_block *block, const struct sample *samples, size_t count)
{
    size_t unmoved = block->records.count;
    for (size_t i = 0; i < count; i++)
        evt_block_add(block, 0, EVT_SAMPLE, EVT_NONE);
    struct evt_record *records = block->records.items;
    union evt_fields *details = block->details.items;
    size_t detail = block->details.count;
    while (count > 0) {
        const struct sample *sample = &samples[count - 1];
        size_t place = unmoved + count - 1;
        bool is_sample = unmoved == 0 || records[unmoved - 1].time <= sample->time;
        struct evt_record record =
            is_sample ? (struct evt_record){sample->time, sample->path, 0, EVT_SAMPLE} : records[--unmoved];
        if (evt_has_fields(record.kind)) {
            details[--detail] =
                is_sample ? (union evt_fields){.all = {sample->period}} : details[record.detail];
            block->owners.items[detail] = (uint16_t)place;
            record.detail = (uint16_t)detail;
        }
        records[place] = record;
        count -= is_sample;
    }
}

void sampler_insert(struct thread *thread, int64_t until)
{
    if (!process.is_sampling)
        return;
    struct sampler *sampler = &thread->sampler;
    pthread_mutex_lock(&lock);
    drain(thread);
    struct sample *samples = sampler->samples.items;
    size_t first = 0;
    while (first < sampler->samples.count && samples[first].time < thread->written_until)
        first++;
    size_t end = first;
    while (end < sampler->samples.count && samples[end].time <= until && end - first < THREAD_DETAILS)
        end++;
    if (end > first)
        interleave(&thread->block, samples + first, end - first);
    if (end > 0)
        memmove(samples, samples + end, (sampler->samples.count -= end) * sizeof *samples);
    pthread_mutex_unlock(&lock);
}

void sampler_close(struct sampler *sampler)
{
    pthread_mutex_lock(&lock);
    if (sampler->ring)
        munmap(sampler->ring, sampler->ring_size);
    array_free(&sampler->samples);
    *sampler = (struct sampler){.has_begun = true};
    pthread_mutex_unlock(&lock);
}
