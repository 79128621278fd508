#include "base/files/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/text/text.h"

bool folder_list(const char *folder, const char *pattern, struct paths *paths, struct fault *fault)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0) {
        memory_check_errno();
        return fail_errno(fault, folder);
    }
    const char *slash = text_ends_with(folder, "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
            *array_push(paths) = memory_printf("%s%s%s", folder, slash, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

bool folder_holds(const char *folder, const char *pattern)
{
    struct paths paths = {0};
    struct fault ignored = {0};
    bool holds = folder_list(folder, pattern, &paths, &ignored) && paths.count > 0;
    paths_free(&paths);
    return holds;
}

bool paths_add(struct paths *paths, const char *path, const char *pattern, struct fault *fault)
{
    if (path_is_folder(path))
        return folder_list(path, pattern, paths, fault);
    *array_push(paths) = memory_printf("%s", path);
    return true;
}

void paths_free(struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    array_free(paths);
}

bool folder_make(const char *folder, struct fault *fault)
{
    return mkdir(folder, 0777) == 0 || errno == EEXIST || fail_errno(fault, folder);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
    int length = (int)(path_name(path) - path);
    return length ? memory_printf("%.*s", length > 1 ? length - 1 : 1, path) : memory_printf(".");
}

char *path_real(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        memory_check_errno();
    return real;
}

char *path_beside_program(const char *name)
{
    char *program = path_real("/proc/self/exe");
    char *folder = path_parent(program ? program : program_invocation_name);
    char *path = memory_printf("%s/%s", folder, name);
    free(folder);
    free(program);
    return path;
}
