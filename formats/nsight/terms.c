#include "formats/nsight/terms.h"

#include "base/text/text.h"

const char *const nsight_kind_names[NSIGHT_KIND_COUNT] = {
    "nvtx", "cuda-api", "kernel", "memcpy", "memset", "graph", "sync", "osrt", "mpi", "library", "memory"};

enum evt_class nsight_class(enum nsight_kind kind)
{
    static const enum evt_class classes[NSIGHT_KIND_COUNT] = {
        [NSIGHT_CUDA_API] = EVT_CLASS_GPU_API, [NSIGHT_KERNEL] = EVT_CLASS_GPU_KERNEL,
        [NSIGHT_MEMCPY] = EVT_CLASS_COPY,      [NSIGHT_MEMSET] = EVT_CLASS_COPY,
        [NSIGHT_GRAPH] = EVT_CLASS_GPU_KERNEL, [NSIGHT_SYNC] = EVT_CLASS_SUMMARY,
        [NSIGHT_MPI] = EVT_CLASS_MPI,
    };
    return classes[kind];
}

static unsigned kind_named(const char *word, size_t size)
{
    for (unsigned kind = 0; kind < NSIGHT_KIND_COUNT; kind++)
        if (strlen(nsight_kind_names[kind]) == size && strncmp(nsight_kind_names[kind], word, size) == 0)
            return 1U << kind;
    return 0;
}

bool nsight_chosen_kinds(const struct import *import, unsigned *kinds, struct fault *fault)
{
    const char *list = import->options.kinds;
    *kinds = list ? 0 : (1U << NSIGHT_KIND_COUNT) - 1;
    while (list) {
        size_t size = strcspn(list, ",");
        unsigned kind = kind_named(list, size);
        if (!kind)
            return fail_usage(
                fault,
                "--kinds: '%.*s' is not one of nvtx, cuda-api, kernel, memcpy, memset, graph, sync, "
                "osrt, mpi, library, memory",
                (int)size, list);
        *kinds |= kind;
        list = list[size] ? list + size + 1 : NULL;
    }
    return true;
}

size_t nsight_name_size(enum nsight_kind kind, const char *name)
{
    if (kind != NSIGHT_CUDA_API)
        return kind == NSIGHT_NVTX ? name_size_without_suffix(name, strlen(name)) : strlen(name);
    const char *last = strrchr(name, '_');
    size_t digits = last && last[1] == 'v' ? strspn(last + 2, "0123456789") : 0;
    bool is_version = (digits == 4 || digits == 5) && !last[2 + digits];
    return is_version ? (size_t)(last - name) : strlen(name);
}
