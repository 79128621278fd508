/* Programs without MPI, chosen by the first argument. They are optimised, and have no frame pointers. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "evt_marks.h"

#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

static _Thread_local volatile double sink;

static INLINED void compute(long microseconds)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (int i = 0; i < 2000; i++)
            sink += i;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < microseconds);
}

static APART void heavy(long microseconds)
{
    compute(3 * microseconds);
}

static APART void light(long microseconds)
{
    compute(microseconds);
}

static APART void doze(void)
{
    usleep(200000);
    sink = 0;
}

static APART void *helper(void *unused)
{
    struct timespec used;
    do {
        compute(10000);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 80000000);
    return unused;
}

static APART void functions(void)
{
    pthread_t thread;
    heavy(100000);
    light(100000);
    doze();
    pthread_create(&thread, NULL, helper, NULL);
    pthread_join(thread, NULL);
}

static APART void nap(void)
{
    usleep(6000);
    sink = 0;
}

static void alternating(void)
{
    for (int i = 0; i < 60; i++) {
        light(6000);
        nap();
    }
}

static volatile sig_atomic_t ticks;
static int log_file;

static void on_tick(int signal)
{
    (void)signal;
    ticks += write(log_file, "tick\n", 5) == 5;
}

static int handled_signals(void)
{
    int count = 0;
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        struct sigaction action;
        count += sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
    }
    return count;
}

/* Prints what must be the same with and without the recorder. */
static void undisturbed(void)
{
    int interruptions = 0;
    printf("%d signals are handled, and the first descriptor is %d\n", handled_signals(),
           log_file = open("ticks.log", O_WRONLY | O_CREAT, 0666));
    for (int i = 0; i < 50; i++) {
        compute(2000);
        interruptions += usleep(1000) != 0;
        interruptions += poll(NULL, 0, 1) != 0;
    }
    if (!dlopen("libmissing.so", RTLD_NOW))
        fprintf(stdout, "cannot load: %s\n", dlerror());
    signal(SIGPROF, on_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (ticks < 20)
        free(memset(malloc(5000), ticks, 1));
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    errno = EDOM;
    printf("%d interruptions, errno %d\n", interruptions, write(log_file, "", 0) == 0 ? errno : 0);
}

static void files(void)
{
    char data[1000] = "";
    char word[10];
    FILE *text = fopen("text.txt", "w+");
    fprintf(text, "%d\n", 12345);
    fwrite(data, 10, 20, text);
    rewind(text);
    if (fscanf(text, "%9s", word) != 1 || fread(data, 1, 1000, text) != 201)
        abort();
    fclose(text);
    int binary = open("data.bin", O_RDWR | O_CREAT, 0600);
    int ends[2];
    if (write(binary, data, 1000) != 1000 || pread(binary, data, 1000, 700) != 300 || close(binary) != 0 ||
        pipe(ends) != 0 || write(ends[1], data, 1) != 1)
        abort();
}

/* The program takes the recorder's descriptor for a file of its own. */
static void descriptors(void)
{
    int own = open("own.txt", O_WRONLY | O_CREAT, 0666);
    for (int descriptor = own + 1; descriptor < 1000; descriptor++)
        dup2(own, descriptor);
    evt_region_begin("later");
}

static void without_free_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){800, 800});
    while (dup(STDOUT_FILENO) >= 0)
        continue;
    doze();
}

static void dies(void)
{
    doze();
    doze();
    raise(SIGKILL);
}

static void say_goodbye(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    puts(sigismember(&blocked, SIGTERM) ? "signals are blocked" : "goodbye");
}

static void main_thread_leaves(void)
{
    pthread_t thread;
    atexit(say_goodbye);
    pthread_create(&thread, NULL, helper, NULL);
    pthread_detach(thread);
    pthread_exit(NULL);
}

static void openmp(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
            usleep(i ? 150000 : 50000);
#pragma omp critical
        usleep(50000);
#pragma omp single
        for (int i = 0; i < 4; i++) {
#pragma omp task
            usleep(10000);
        }
    }
    doze();
}

/* Runs a command that may not use perf events, as in a container. */
static int run_without_perf_events(char **command)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0)
        execvp(command[0], command);
    return 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"functions", functions},     {"undisturbed", undisturbed},       {"files", files},
                  {"descriptors", descriptors}, {"leaves", main_thread_leaves},     {"openmp", openmp},
                  {"alternating", alternating}, {"full", without_free_descriptors}, {"dies", dies}};
    if (argc > 2 && strcmp(argv[1], "refusing") == 0)
        return run_without_perf_events(argv + 2);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    return 0;
}
