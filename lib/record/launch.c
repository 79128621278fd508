#include "record/launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/text.h"
#include "record/counters.h"
#include "record/routine.h"

enum family { OPEN_MPI, MPICH, WITHOUT_MPI, UNKNOWN_FAMILY };

const char *const launch_families[] = {"openmpi", "mpich", "none", NULL};

static const char *routine_name(size_t routine)
{
    return routine_names[routine];
}

/* Returns the first pattern of the list that matches none of the names, or NULL. The caller frees it. */
static char *unmatched_pattern(const char *list, const char *(*name_of)(size_t), size_t count)
{
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        char *pattern = memory_printf("%.*s", (int)strcspn(at, ","), at);
        size_t i = 0;
        while (i < count && !settings_list_matches(pattern, name_of(i)))
            i++;
        if (i == count)
            return pattern;
        free(pattern);
    }
    return NULL;
}

static bool check_lists(const struct settings *settings, struct fault *fault)
{
    char *routine = unmatched_pattern(settings->excluded, routine_name, ROUTINE_COUNT);
    char *counter = unmatched_pattern(settings->counters, counter_name, COUNTER_KINDS);
    if (routine)
        fault_set(fault, FAULT_USAGE, "--exclude: '%s' matches no recorded routine, such as MPI_Iprobe",
                  routine);
    if (counter)
        fault_set(fault, FAULT_USAGE, "--counters: '%s' matches no counter", counter);
    free(routine);
    free(counter);
    return fault->kind == FAULT_NONE;
}

/* Gets what ldd says about a command, or as much of that as fits. */
static void list_libraries(char *command, char *listing, size_t room)
{
    char shell[] = "sh", option[] = "-c", script[] = "exec ldd \"$(command -v \"$0\")\" 2>/dev/null";
    char *arguments[] = {shell, option, script, command, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0)
        memory_checked(NULL);
    pid_t child;
    bool has_child = posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    file_read(ends[0], listing, room, room);
    close(ends[0]);
    if (has_child)
        waitpid(child, NULL, 0);
}

static bool has_parallel_launcher(void)
{
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return getenv("PMI_RANK") || getenv("PMIX_RANK") || (tasks && !text_equals(tasks, "1"));
}

/* The program's libraries show which MPI it uses. A script or an interpreter has none, and then the
 * launcher's variables show it. */
static enum family find_family(char *command)
{
    static char listing[128 << 10];
    list_libraries(command, listing, sizeof listing - 1);
    if (strstr(listing, "libopen-pal"))
        return OPEN_MPI;
    if (strstr(listing, "libmpich") || strstr(listing, "libmpi.so.12"))
        return MPICH;
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return OPEN_MPI;
    if (getenv("MPI_LOCALNRANKS"))
        return MPICH;
    return has_parallel_launcher() || strstr(listing, "libmpi") ? UNKNOWN_FAMILY : WITHOUT_MPI;
}

/* This is only for programs without MPI. With MPI the ranks check it together, and the job runs on rather
 * than lose its place in the queue. */
static bool check_unrecorded(const char *folder, struct fault *fault)
{
    char *path = memory_printf("%s/" RECORDING_FILE, folder, 0);
    bool is_free = access(path, F_OK) != 0 ||
                   failf(fault, "%s: an earlier recording is never overwritten; name another folder", path);
    free(path);
    return is_free;
}

static bool preload(const char *family, struct fault *fault)
{
    char *name = memory_printf("../lib/evtools/recorder-%s.so", family);
    char *library = path_beside_program(name);
    const char *earlier = getenv("LD_PRELOAD");
    char *libraries = memory_printf("%s%s%s", earlier ? earlier : "", earlier ? ":" : "", library);
    if (!path_is_file(library))
        fault_set(
            fault, FAULT_INPUT,
            "%s: this recorder is missing; the one for an MPI library is built only if its mpicc is on PATH",
            library);
    else if (strpbrk(library, " :"))
        fault_set(fault, FAULT_INPUT, "%s: a path with a blank or a colon cannot be preloaded", library);
    else
        settings_set_variable("LD_PRELOAD", libraries);
    free(name);
    free(library);
    free(libraries);
    return fault->kind == FAULT_NONE;
}

bool launch(struct settings settings, const char *family, char *const *command, struct fault *fault)
{
    if (!check_lists(&settings, fault))
        return false;
    if (!family && !(family = launch_families[find_family(command[0])]))
        return fail_usage(fault,
                          "%s: not found, or not linked with Open MPI or MPICH; if it loads one later, name "
                          "that with --mpi, or else give --mpi none",
                          command[0]);
    if (text_equals(family, launch_families[WITHOUT_MPI]) && !check_unrecorded(settings.folder, fault))
        return false;
    char *here = getcwd(NULL, 0);
    if (!here)
        memory_check_errno();
    bool is_relative = settings.folder[0] != '/' && here;
    char *folder = memory_printf("%s%s%s", is_relative ? here : "", is_relative ? "/" : "", settings.folder);
    settings.folder = folder;
    settings.process_id = getpid();
    settings_export(settings);
    free(folder);
    free(here);
    if (!preload(family, fault) || (settings.io && !preload("io", fault)))
        return false;
    execvp(command[0], command);
    return fail_errno(fault, command[0]);
}
