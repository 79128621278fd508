#include "tests/fuzz/files.h"

#include <stdio.h>

struct bytes file_content(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        perror(path);
        abort();
    }
    struct bytes content = {0};
    for (size_t got = 1; got; content.count += got)
        got = fread(bytes_room(&content, BUFSIZ), 1, BUFSIZ, file);
    fclose(file);
    return content;
}
