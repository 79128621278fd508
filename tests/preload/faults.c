/* A library to preload, which makes a program meet the faults that its environment names.
 *
 *     FAIL_ALLOCATION=N        the Nth allocation fails, whichever library asks for it
 *     FAIL_ALLOCATIONS_FROM=N  that one and all later ones fail
 *     ALLOCATIONS_OF=TEXT      only those count that come from a library with this text in its path
 *     ALLOCATION_SIZE=N        only those of this many bytes count
 *     COUNT_ALLOCATIONS=1      the last line on stderr says how many there were
 *     FAIL_SYNC=1              fsync fails
 *     FAIL_LOCKS=1             flock fails, as on a file system without locks
 *     SIGNAL_AT_WRITE=NUMBER   the process gets this signal right after its first write to a hidden file */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-inconsistent-*) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static long failing, failing_from, counted_size, signal_number;
static const char *library;
static atomic_long allocations;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void read_settings(void)
{
    failing = setting("FAIL_ALLOCATION");
    failing_from = setting("FAIL_ALLOCATIONS_FROM");
    counted_size = setting("ALLOCATION_SIZE");
    signal_number = setting("SIGNAL_AT_WRITE");
    library = getenv("ALLOCATIONS_OF");
    allocations = 0;
}

__attribute__((destructor)) static void report_count(void)
{
    if (setting("COUNT_ALLOCATIONS"))
        dprintf(STDERR_FILENO, "%ld\n", atomic_load(&allocations));
}

static bool may_allocate(const void *caller, size_t size)
{
    if (counted_size && size != (size_t)counted_size)
        return true;
    Dl_info found;
    if (library && !(dladdr(caller, &found) && strstr(found.dli_fname, library)))
        return true;
    long number = ++allocations;
    bool fails = number == failing || (failing_from && number >= failing_from);
    if (fails)
        errno = ENOMEM;
    return !fails;
}

EXPORTED void *malloc(size_t size)
{
    return may_allocate(__builtin_return_address(0), size) ? __libc_malloc(size) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return may_allocate(__builtin_return_address(0), count * size) ? __libc_calloc(count, size) : NULL;
}

EXPORTED void *realloc(void *old, size_t size)
{
    return may_allocate(__builtin_return_address(0), size) ? __libc_realloc(old, size) : NULL;
}

static bool is_hidden_file(int descriptor)
{
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/.evtools-");
}

/* The writing thread goes no further, so that the output is sure to be unfinished. */
static void after_write(int descriptor)
{
    enum { PATIENCE_SECONDS = 20 };
    if (!signal_number || !is_hidden_file(descriptor))
        return;
    kill(getpid(), (int)signal_number);
    for (unsigned left = PATIENCE_SECONDS; left;)
        left = sleep(left);
}

#define ORIGINAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

EXPORTED ssize_t write(int descriptor, const void *bytes, size_t size)
{
    ssize_t written = ORIGINAL(write)(descriptor, bytes, size);
    after_write(descriptor);
    return written;
}

EXPORTED int fsync(int descriptor)
{
    return setting("FAIL_SYNC") ? (errno = EIO, -1) : ORIGINAL(fsync)(descriptor);
}

EXPORTED int flock(int descriptor, int operation)
{
    return setting("FAIL_LOCKS") ? (errno = ENOLCK, -1) : ORIGINAL(flock)(descriptor, operation);
}

/* SQLite's way to write. */
EXPORTED ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    ssize_t written = ORIGINAL(pwrite64)(descriptor, bytes, size, offset);
    after_write(descriptor);
    return written;
}

/* libotf2's. */
EXPORTED size_t fwrite(const void *items, size_t size, size_t count, FILE *file)
{
    size_t written = ORIGINAL(fwrite)(items, size, count, file);
    after_write(fileno(file));
    return written;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,readability-inconsistent-*) */
