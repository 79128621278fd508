/* Finding the files of a trace that is a folder. */
#ifndef EVT_BASE_FILES_FOLDER_H
#define EVT_BASE_FILES_FOLDER_H

#include "base/memory.h"

/* An ARRAY of paths that it owns. Empty when zeroed. */
struct paths {
    char **items;
    size_t count, capacity;
};

/* Appends FOLDER/NAME for each name that matches a shell pattern, in version order: 2 comes before 10. */
bool folder_list(const char *folder, const char *pattern, struct paths *paths, struct fault *fault);

/* Whether a name in the folder matches. False if it cannot be read. */
bool folder_holds(const char *folder, const char *pattern);

/* Appends the path itself, or its matching entries if it is a folder. */
bool paths_add(struct paths *paths, const char *path, const char *pattern, struct fault *fault);
void paths_free(struct paths *paths);

/* Makes a folder unless it exists. */
bool folder_make(const char *folder, struct fault *fault);

bool path_is_folder(const char *path);

/* A regular file, not a pipe or a device. */
bool path_is_file(const char *path);

/* The part after the last slash. */
const char *path_name(const char *path);

/* The folder that holds a file, for the caller to free. */
char *path_parent(const char *path);

/* Returns the absolute path without links, for the caller to free, or NULL with errno set. */
char *path_real(const char *path);

/* A path that is relative to the folder of the running program, for the caller to free. */
char *path_beside_program(const char *name);

#endif
