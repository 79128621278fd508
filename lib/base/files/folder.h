/* Lists folders, and takes paths apart. */
#ifndef EVT_BASE_FILES_FOLDER_H
#define EVT_BASE_FILES_FOLDER_H

#include "base/memory.h"

/* This is an ARRAY of paths, which it owns. It is empty when zeroed. */
struct paths {
    char **items;
    size_t count, capacity;
};

/* Appends FOLDER/NAME for each name that matches a shell pattern, in version order: 2 comes before 10. */
bool folder_list(const char *folder, const char *pattern, struct paths *paths, struct fault *fault);

/* Says whether any name in the folder matches. A folder that cannot be read holds none. */
bool folder_holds(const char *folder, const char *pattern);

/* Appends the path itself, or its matching entries if it is a folder. */
bool paths_add(struct paths *paths, const char *path, const char *pattern, struct fault *fault);
void paths_free(struct paths *paths);

/* Makes a folder unless it exists. */
bool folder_make(const char *folder, struct fault *fault);

bool path_is_folder(const char *path);

/* Says whether it is a regular file, rather than a pipe or a device. */
bool path_is_file(const char *path);

/* Returns the part after the last slash. */
const char *path_name(const char *path);

/* Returns the folder that holds a file. The caller frees it. */
char *path_parent(const char *path);

/* Returns the absolute path without links, for the caller to free, or NULL with errno set. */
char *path_real(const char *path);

/* Returns the path of something that is named relative to the running program's folder. The caller frees it.
 */
char *path_beside_program(const char *name);

#endif
