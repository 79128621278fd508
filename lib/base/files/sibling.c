#include "base/files/sibling.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"

enum { KEPT_WORDS = 4096, CANNOT_START = 127 };

/* Runs in the child. If the parent dies, the child gets SIGTERM and removes its unfinished output, so that
 * neither is in the way later. */
_Noreturn static void become(const char *program, const char *const *arguments, int pipe_end, pid_t parent)
{
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent && dup2(pipe_end, STDOUT_FILENO) >= 0 && dup2(pipe_end, STDERR_FILENO) >= 0)
        execv(program, (char *const *)arguments);
    _exit(CANNOT_START);
}

static int await_child(pid_t child, int pipe_end, const char *program, char **said)
{
    char words[KEPT_WORDS + 1] = "";
    file_read(pipe_end, words, KEPT_WORDS, KEPT_WORDS);
    for (char rest[KEPT_WORDS]; file_read(pipe_end, rest, 1, sizeof rest) > 0;)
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

int sibling_run(const char *const *arguments, char **said)
{
    char *program = path_beside_program(arguments[0]);
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    signal(SIGCHLD, SIG_DFL); /* if it was ignored, the child's status would be lost */
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become(program, arguments, ends[1], parent);
    if (child < 0)
        *said = memory_printf("%s: %s", program, strerror(errno));
    close(ends[1]);
    int status = child < 0 ? EXIT_FAILURE : await_child(child, ends[0], program, said);
    close(ends[0]);
    free(program);
    return status;
}
