#include "batch/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"

enum { KEPT_WORDS = 4096, CANNOT_START = 127 };

const struct step_info batch_steps[BATCH_STEP_COUNT] = {
    [STEP_STREAM] = {"stream", NULL, "-z", "trace.evt"},
    [STEP_FIGURES] = {"figures"},
    [STEP_REPORT] = {"report", "evt-report", NULL, "report.html"},
    [STEP_COMPARISON] = {"comparison", "evt-diff", NULL, "comparison.txt"},
    [STEP_CHROME] = {"chrome", "evt2chrome", NULL, "trace.json.gz", true},
    [STEP_PERFETTO] = {"perfetto", "evt2perfetto", NULL, "trace.pftrace", true},
    [STEP_OTF2] = {"otf2", "evt2otf2", "--force", "otf2", true},
    [STEP_TAU] = {"tau", "evt2tau", "--force", "tau"},
    [STEP_SQLITE] = {"sqlite", "evt2sqlite", NULL, "trace.sqlite"},
};

/* The child ends with the batch and removes its unfinished output, so that neither is in the way of the next
 * one. */
_Noreturn static void become(const char *program, const char *const *arguments, int errors, pid_t batch)
{
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == batch && dup2(errors, STDERR_FILENO) >= 0)
        execv(program, (char *const *)arguments);
    _exit(CANNOT_START);
}

static int await_child(pid_t child, int errors, const char *program, char **said)
{
    char words[KEPT_WORDS + 1] = "";
    file_read(errors, words, KEPT_WORDS, KEPT_WORDS);
    for (char rest[KEPT_WORDS]; file_read(errors, rest, 1, sizeof rest) > 0;)
        continue;
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status))
        *said = memory_printf("%s: %s", path_name(program), strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == CANNOT_START && !words[0])
        *said = memory_printf("%s: cannot be started", program);
    else
        *said = memory_printf("%.*s", (int)strlen(words) - (words[0] != '\0'), words);
    return WIFSIGNALED(status) ? EXIT_FAILURE : WEXITSTATUS(status);
}

int step_run(const char *const *arguments, char **said)
{
    char *program = path_beside_program(arguments[0]);
    int ends[2] = {-1, -1};
    pid_t batch = getpid();
    signal(SIGCHLD, SIG_DFL); /* if it was ignored, the child's status would be lost */
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become(program, arguments, ends[1], batch);
    if (child < 0)
        *said = memory_printf("%s: %s", program, strerror(errno));
    close(ends[1]);
    int status = child < 0 ? EXIT_FAILURE : await_child(child, ends[0], program, said);
    close(ends[0]);
    free(program);
    return status;
}
