#include "cli/process.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/staged.h"
#include "base/text/text.h"

enum { QUIET_SECONDS = 2, HELPER_STACK = 512 << 10, KEPT_FREE = 4 << 20, OWN_MAPPING_FROM = 512 << 10 };

static const char clear_line[] = "\r\033[K";
static const char *program_name;
static atomic_int status_on_exhaustion = EXIT_FAILURE;

static sem_t signal_arrived;
static atomic_int fatal_signal;

static pthread_mutex_t progress_lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_is_wanted, progress_is_visible;

static void say(const char *text)
{
    file_write(STDERR_FILENO, text, strlen(text));
}

static void die_of_exhaustion(void)
{
    staged_abandon_all();
    say(program_name);
    say(": out of memory\n");
    _exit(status_on_exhaustion);
}

void process_keep_status(int status)
{
    status_on_exhaustion = status;
}

static bool start_helper(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, HELPER_STACK);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* regcomp and libotf2 go on after some failed allocations, and then crash. Only errno tells such a crash from
 * a bug. */
static void on_crash(int number)
{
    enum { PATIENCE_SECONDS = 10 };
    if (errno == ENOMEM) {
        alarm(PATIENCE_SECONDS); /* cleaning up may need a lock that the crashed code holds */
        die_of_exhaustion();
    }
    raise(number);
}

/* A handler that is already set, such as a sanitizer's, stays. */
static void watch_for_crash(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND}, NULL);
}

void process_prepare(const char *name)
{
    program_name = name;
    memory_on_exhaustion(die_of_exhaustion);
    atexit(staged_abandon_all); /* libarchive calls exit when it runs out of memory */
    watch_for_crash(SIGSEGV);
    watch_for_crash(SIGABRT);
}

/* If stdin, stdout or stderr is closed, the next file to be opened would take its number, and so get the
 * warnings or the table. Each is opened in the wrong direction here, so that using it still fails. */
static void occupy_closed_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* malloc reserves 64 MiB of addresses for each thread's arena. Where `ulimit -v` refuses that, it succeeds in
 * another way but leaves errno at ENOMEM, which memory_check_errno would believe. So threads then share as
 * many arenas as fit with ease. */
static void fit_arenas_to_limit(void)
{
    enum { ROOM_FOR_ARENA = 512 << 20, MOST_ARENAS = 1024 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / ROOM_FOR_ARENA < MOST_ARENAS)
        mallopt(M_ARENA_MAX, 1 + (int)(limit.rlim_cur / ROOM_FOR_ARENA));
}

void process_prepare_for_work(void)
{
    occupy_closed_descriptors();
    signal(SIGPIPE, SIG_DFL); /* systemd starts programs with it ignored */
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then shows as a failed write */
    /* Buffers come and go with each location. Handing them back to the system would cost new page faults each
     * time. */
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
    fit_arenas_to_limit();
}

/* Removing a folder is more than a signal handler may do, so a thread does it. */
static void *clean_up_and_die(void *unused)
{
    (void)unused;
    while (sem_wait(&signal_arrived) != 0)
        continue;
    staged_abandon_all();
    process_hide_progress();
    signal(fatal_signal, SIG_DFL);
    raise(fatal_signal);
    return NULL;
}

static void on_signal(int number)
{
    fatal_signal = number;
    sem_post(&signal_arrived);
}

void process_clean_up_on_signals(void)
{
    /* Batch systems announce the end of a job's time with the last three. */
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2};
    sem_init(&signal_arrived, 0, 0);
    if (!start_helper(clean_up_and_die))
        return;
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

/* The kernel's count covers every reader and library alike. */
static double bytes_read(void)
{
    char line[64];
    file_read_start("/proc/self/io", line, sizeof line);
    const char *colon = strchr(line, ':');
    return colon ? strtod(colon + 1, NULL) : 0;
}

static void *report_progress(void *unused)
{
    (void)unused;
    sleep(QUIET_SECONDS);
    for (unsigned seconds = QUIET_SECONDS;; seconds++, sleep(1)) {
        pthread_mutex_lock(&progress_lock);
        progress_is_visible = progress_is_wanted;
        if (progress_is_wanted)
            dprintf(STDERR_FILENO, "%s%s: read %s in %u s\r", clear_line, program_name,
                    text_bytes(bytes_read()).text, seconds);
        pthread_mutex_unlock(&progress_lock);
    }
    return NULL;
}

void process_show_progress(void)
{
    progress_is_wanted = true;
    start_helper(report_progress);
}

void process_hide_progress(void)
{
    pthread_mutex_lock(&progress_lock);
    if (progress_is_visible)
        say(clear_line);
    progress_is_wanted = progress_is_visible = false;
    pthread_mutex_unlock(&progress_lock);
}
