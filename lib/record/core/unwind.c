#include "record/core/unwind.h"

#include "optional_libraries.h"
#include "record/core/process.h"

#if HAVE_LIBDW && (defined __x86_64__ || defined __aarch64__)

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include "analysis/merge/sites.h"
#include "base/files/folder.h"
#include "base/text/text.h"

/* For each of DWARF's registers, this gives its place among those that REGISTER_MASK asks for. */
#ifdef __x86_64__
#define REGISTER_MASK 0xff01ffU
static const uint8_t places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
enum { STACK_POINTER = 7, PROGRAM_COUNTER_PLACE = 8 };
#else
#define REGISTER_MASK 0x1ffffffffU
static const uint8_t places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
enum { STACK_POINTER = 31, PROGRAM_COUNTER_PLACE = 32 };
#endif

enum { MOST_FRAMES = 256, RESCAN_INTERVAL = 100000000 };

enum owner { PROGRAM, C_LIBRARY, KERNEL_CLOCK, OPENMP_RUNTIME, RECORDER };

struct stack_frame {
    uint64_t address; /* just after the instruction, as a return address is */
    enum owner owner;
    uint32_t region; /* EVT_NONE until it is needed */
};

static struct {
    Dwfl *session;
    int64_t scanned_at;
    struct map frame_numbers; /* by address */
    ARRAY(struct stack_frame) frames;

    /* These describe the stack that is being unwound. */
    const struct snapshot *snapshot;
    uint64_t addresses[MOST_FRAMES]; /* innermost first */
    size_t depth;
} unwinder;

uint64_t unwind_register_mask(void)
{
    return REGISTER_MASK;
}

/* What libdw asks of us */

/* Modules are mapped and their descriptors closed, as the program may have few to spare. */
static int map_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, char **path,
                      Elf **elf)
{
    int descriptor = dwfl_linux_proc_find_elf(module, data, name, base, path, elf);
    if (descriptor < 0)
        return descriptor;
    *elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (*elf)
        elf_cntl(*elf, ELF_C_FDREAD);
    close(descriptor);
    return -1;
}

/* NOLINTBEGIN(readability-non-const-parameter): libdw sets these signatures. */
static int find_no_debugging_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                  const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}
/* NOLINTEND(readability-non-const-parameter) */

static pid_t give_one_thread(Dwfl *session, void *context, void **state)
{
    (void)session, (void)context;
    bool is_first = !*state;
    *state = &unwinder;
    return is_first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)session, (void)context;
    const struct snapshot *snapshot = unwinder.snapshot;
    uint64_t offset = address - snapshot->stack_pointer;
    /* In an epilogue a register's saved value lies below the stack pointer. It is not needed to go on. */
    *word = 0;
    if (offset < snapshot->stack_size && snapshot->stack_size - offset >= sizeof *word)
        memcpy(word, (const char *)snapshot->stack + offset, sizeof *word);
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *context)
{
    (void)context;
    const struct snapshot *snapshot = unwinder.snapshot;
    Dwarf_Word registers[COUNT_OF(places)] = {[STACK_POINTER] = snapshot->stack_pointer};
    for (size_t i = 0; snapshot->registers && i < COUNT_OF(places); i++)
        registers[i] = snapshot->registers[places[i]];
    dwfl_thread_state_register_pc(thread, snapshot->program_counter);
    return dwfl_thread_state_registers(thread, 0, COUNT_OF(registers), registers);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
    (void)context;
    Dwarf_Addr address;
    if (!dwfl_frame_pc(frame, &address, NULL) || !dwfl_addrmodule(unwinder.session, address))
        return DWARF_CB_ABORT;
    unwinder.addresses[unwinder.depth] = address + (unwinder.depth == 0);
    return ++unwinder.depth < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Modules */

static void scan_modules(void)
{
    static const Dwfl_Callbacks finders = {.find_elf = map_module, .find_debuginfo = find_no_debugging_file};
    static const Dwfl_Thread_Callbacks readers = {
        .next_thread = give_one_thread, .memory_read = read_word, .set_initial_registers = give_registers};
    bool is_first = !unwinder.session;
    if (is_first)
        unwinder.session = memory_checked(dwfl_begin(&finders));
    unwinder.scanned_at = process_time();
    dwfl_report_begin(unwinder.session);
    dwfl_linux_proc_report(unwinder.session, gettid());
    dwfl_report_end(unwinder.session, NULL, NULL);
    Dwfl_Module *own = dwfl_addrmodule(unwinder.session, (uintptr_t)scan_modules);
    if (is_first && own)
        dwfl_attach_state(unwinder.session, dwfl_module_getelf(own, &(Dwarf_Addr){0}), getpid(), &readers,
                          NULL);
}

static const char *module_path(Dwfl_Module *module)
{
    return dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

static enum owner owner_of(uint64_t address)
{
    static const struct {
        const char *start;
        enum owner owner;
    } owners[] = {{"libc.so", C_LIBRARY},  {"libc-2.", C_LIBRARY},      {"libpthread", C_LIBRARY},
                  {"[vdso", KERNEL_CLOCK}, {"libomp.", OPENMP_RUNTIME}, {"libiomp5", OPENMP_RUNTIME},
                  {"recorder-", RECORDER}};
    Dwfl_Module *module = dwfl_addrmodule(unwinder.session, address - 1);
    for (size_t i = 0; module && i < COUNT_OF(owners); i++)
        if (text_starts_with(path_name(module_path(module)), owners[i].start))
            return owners[i].owner;
    return PROGRAM;
}

static struct stack_frame *frame_at(size_t level)
{
    uint64_t address = unwinder.addresses[level];
    uint32_t number = map_number(&unwinder.frame_numbers, address);
    if (number == unwinder.frames.count)
        *array_push(&unwinder.frames) = (struct stack_frame){address, owner_of(address), EVT_NONE};
    return &unwinder.frames.items[number];
}

static uint32_t region_of(struct stack_frame *frame)
{
    if (frame->region != EVT_NONE)
        return frame->region;
    Dwfl_Module *module = dwfl_addrmodule(unwinder.session, frame->address - 1);
    Dwarf_Addr bias = 0;
    struct output site;
    output_to_memory(&site);
    if (module && dwfl_module_getelf(module, &bias))
        site_describe(process.trace, &site, module_path(module), frame->address - bias);
    struct evt_region region = {
        .name = "(unknown code)", .group = SAMPLED_GROUP, .site = output_as_text(&site)};
    frame->region = evt_define_region(process.trace, &region);
    output_discard(&site);
    return frame->region;
}

/* Paths. Levels count from the innermost frame. */

static bool is_system(size_t level)
{
    return frame_at(level)->owner == C_LIBRARY || frame_at(level)->owner == KERNEL_CLOCK;
}

/* Sleeping, reading the clock and OpenMP's bookkeeping belong to the function that asked for them. */
static size_t innermost_level(bool is_asleep)
{
    size_t level = 0;
    while (level < unwinder.depth && is_system(level))
        level++;
    bool is_in_runtime = level < unwinder.depth && frame_at(level)->owner == OPENMP_RUNTIME;
    while (level < unwinder.depth && is_in_runtime && frame_at(level)->owner == OPENMP_RUNTIME)
        level++;
    return is_asleep || is_in_runtime || frame_at(0)->owner == KERNEL_CLOCK ? level : 0;
}

/* Leaves out what starts a process or a thread, and what lies outside the OpenMP region that is recorded. */
static size_t outermost_end(size_t innermost)
{
    size_t end = unwinder.depth;
    for (size_t level = innermost; level < end; level++)
        if (frame_at(level)->owner == OPENMP_RUNTIME)
            return level;
    /* The program's own _start calls the C library, which calls main. */
    if (end >= innermost + 4 && !is_system(end - 1) && is_system(end - 2) && is_system(end - 3))
        end--;
    while (end > innermost && (is_system(end - 1) || frame_at(end - 1)->owner == RECORDER))
        end--;
    return end;
}

static uint32_t define_path(const struct snapshot *snapshot)
{
    size_t innermost = innermost_level(!snapshot->registers);
    size_t end = outermost_end(innermost);
    for (size_t level = innermost; level < end; level++)
        if (frame_at(level)->owner == RECORDER)
            return EVT_NONE;
    uint32_t path = EVT_NONE;
    for (size_t level = end; level-- > innermost;)
        path = evt_define_path(process.trace, path, region_of(frame_at(level)));
    if (!snapshot->waits_for_thread)
        return path;
    struct evt_region waiting = {
        .name = "(waiting for a thread)", .category = EVT_CLASS_IDLE, .group = SAMPLED_GROUP};
    return evt_define_path(process.trace, path, evt_define_region(process.trace, &waiting));
}

uint32_t unwind_path(struct snapshot *snapshot)
{
    if (snapshot->registers) {
        snapshot->stack_pointer = snapshot->registers[places[STACK_POINTER]];
        snapshot->program_counter = snapshot->registers[PROGRAM_COUNTER_PLACE];
    }
    /* Modules are read under our locks, so a thread that the program has cancelled must not end here. */
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    /* Code in no known module may be a library that was loaded since. */
    if (!unwinder.session || (!dwfl_addrmodule(unwinder.session, snapshot->program_counter) &&
                              process_time() - unwinder.scanned_at > RESCAN_INTERVAL))
        scan_modules();
    unwinder.snapshot = snapshot;
    unwinder.depth = 0;
    dwfl_getthread_frames(unwinder.session, 1, take_frame, NULL);
    if (unwinder.depth == 0)
        unwinder.addresses[unwinder.depth++] = 1; /* stands for all code outside modules, as a JIT makes it */
    uint32_t path = define_path(snapshot);
    pthread_setcancelstate(cancelling, NULL);
    return path;
}

#else

uint64_t unwind_register_mask(void)
{
    return 0;
}

uint32_t unwind_path(struct snapshot *snapshot)
{
    (void)snapshot;
    return EVT_NONE;
}

#endif
