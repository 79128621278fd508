#include "engine/classify.h"

#include <ctype.h>
#include <strings.h>

#include "base/text/text.h"
#include "engine/mpi_table.h"

/* A list has a blank before and after each of its words, which are in lower case. */
static bool is_among(const char *words, const char *word, size_t size)
{
    if (size == 0 || memchr(word, ' ', size))
        return false;
    int initial = tolower((unsigned char)*word);
    for (const char *at = words; initial && (at = strchr(at + 1, initial));)
        if (at[-1] == ' ' && strncasecmp(at, word, size) == 0 && at[size] == ' ')
            return true;
    return false;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool has_it = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

/* The names of collectives in NCCL, similar libraries and PyTorch. */
static const struct {
    const char *words; /* without underscores */
    enum evt_operation operation;
} collectives[] = {
    {" barrier ", EVT_BARRIER},
    {" bcast broadcast ", EVT_BROADCAST},
    {" scatter ", EVT_SCATTER},
    {" gather ", EVT_GATHER},
    {" reduce ", EVT_REDUCE},
    {" allgather allgatherbase allgatherintotensor allgatherintotensorcoalesced allgathercoalesced ",
     EVT_ALLGATHER},
    {" alltoall alltoallv alltoallbase alltoallsingle ", EVT_ALLTOALL},
    {" allreduce allreducecoalesced ", EVT_ALLREDUCE},
    {" reducescatter reducescatterbase reducescattertensor reducescattertensorcoalesced ",
     EVT_REDUCE_SCATTER},
};

static bool find_collective(const char *word, size_t size, enum evt_operation *operation)
{
    for (size_t i = 0; i < COUNT_OF(collectives); i++) {
        if (is_among(collectives[i].words, word, size)) {
            *operation = collectives[i].operation;
            return true;
        }
    }
    return false;
}

bool classify_collective(const char *name, enum evt_operation *operation, bool *nonblocking)
{
    struct mpi_routine routine = mpi_routine_named(name);
    *operation = routine.operation;
    if (nonblocking)
        *nonblocking = routine.roles & ROLE_IMMEDIATE;
    if (routine.roles)
        return routine.operation != EVT_OPERATION_OTHER;

    static const char *const prefixes[] = {"nccl:", "rccl:", "gloo:", "nccl", "rccl"};
    for (size_t i = 0; i < COUNT_OF(prefixes) && !skip_prefix(&name, prefixes[i]);)
        i++;
    char word[64];
    size_t size = 0;
    for (; size < sizeof word && (isalpha((unsigned char)*name) || *name == '_'); name++)
        if (*name != '_')
            word[size++] = *name;
    return find_collective(word, size, operation);
}

static bool mentions_any(const char *name, const char *const *parts)
{
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != NULL;
}

/* Takes names such as "!$omp barrier @file.c:12", "OpenMP implicit barrier", "OpenMP_Parallel_Region" and
 * "GOMP_barrier". */
static enum evt_class openmp_class(const char *name)
{
    static const char *const waits[] = {"barrier",  "taskwait",      "taskgroup",   "critical", "ordered",
                                        "set_lock", "set_nest_lock", "sync_region", "acquire",  "idle",
                                        NULL};
    static const char *const bodies[] = {"sblock", "unset", NULL};
    char construct[48] = {0};
    memcpy(construct, name, min_size(strcspn(name, "@[:"), sizeof construct - 1));
    bool is_wait = mentions_any(construct, waits) && !mentions_any(construct, bodies);
    return is_wait ? EVT_CLASS_OPENMP_WAIT : EVT_CLASS_OPENMP_WORK;
}

static bool is_openmp(const char *name)
{
    return text_starts_with(name, "!$omp ") || text_starts_with(name, "OpenMP ") ||
           text_starts_with(name, "OpenMP_") || text_starts_with(name, "GOMP_") ||
           text_starts_with(name, "omp_set_lock") || text_starts_with(name, "omp_set_nest_lock");
}

/* Recognises names such as "cudaMalloc", "cuLaunchKernel", "hipMemcpy" and "hsa_queue_create". */
static bool is_gpu_api(const char *name)
{
    static const char *const prefixes[] = {"cuda", "cu", "hip"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]) && isupper((unsigned char)name[strlen(prefixes[i])]))
            return true;
    return text_starts_with(name, "hsa_");
}

static bool is_io(const char *name)
{
    static const char *const calls =
        " open open64 openat creat close read write pread pwrite pread64 pwrite64 readv writev preadv pwritev"
        " lseek lseek64 fsync fdatasync fopen fopen64 fclose fread fwrite fseek fflush fgets fputs ";
    size_t size = strcspn(name, "(");
    return islower((unsigned char)*name) && (!name[size] || name[size + 1] == ')') &&
           is_among(calls, name, size);
}

static enum evt_class class_of_group(const char *group)
{
    static const struct {
        const char *groups;
        enum evt_class category;
    } rules[] = {
        {" kernel ", EVT_CLASS_GPU_KERNEL},
        {" gpu_memcpy gpu_memset memcpy memset ", EVT_CLASS_COPY},
        {" cuda_runtime cuda_driver hip_runtime ", EVT_CLASS_GPU_API},
        {" cuda_sync gpu_user_annotation ", EVT_CLASS_SUMMARY},
        {" tau_io ", EVT_CLASS_IO},
    };
    for (size_t i = 0; group && i < COUNT_OF(rules); i++)
        if (is_among(rules[i].groups, group, strlen(group)))
            return rules[i].category;
    return EVT_CLASS_USER;
}

static bool waits_for_threads(const char *name)
{
    static const char *const calls =
        " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait pthread_join pthread_barrier_wait"
        " pthread_mutex_lock pthread_mutex_timedlock pthread_rwlock_rdlock pthread_rwlock_wrlock"
        " pthread_spin_lock sem_wait sem_timedwait ";
    return is_among(calls, name, strcspn(name, "( "));
}

static enum evt_class class_of_name(const char *name)
{
    if (mpi_has_role(name, ROLE_MPI) || text_starts_with(name, "shmem_"))
        return EVT_CLASS_MPI;
    if (is_openmp(name))
        return openmp_class(name);
    if (is_gpu_api(name))
        return EVT_CLASS_GPU_API;
    if (is_io(name))
        return EVT_CLASS_IO;
    return strcasecmp(name, "idle") == 0 || waits_for_threads(name) ? EVT_CLASS_IDLE : EVT_CLASS_USER;
}

/* Only the kernel's own name counts, because any kernel may have such words among its parameters. The words
 * come from NCCL and similar libraries, NVSHMEM, DeepEP, and the collectives of PyTorch, vLLM, FlashInfer and
 * TensorRT-LLM. */
static bool kernel_communicates(const char *name)
{
    static const char *const words[] = {"nccl",
                                        "rccl",
                                        "msccl",
                                        "hccl",
                                        "oneccl",
                                        "nvshmem",
                                        "rocshmem",
                                        "deep_ep::",
                                        "dpsk::ep::",
                                        "cross_device_reduce",
                                        "all_reduce",
                                        "allreduce",
                                        "all_gather",
                                        "allgather",
                                        "reduce_scatter",
                                        "reducescatter",
                                        "all_to_all",
                                        "alltoall",
                                        "all-reduce",
                                        "all-gather",
                                        "reduce-scatter",
                                        "all-to-all",
                                        "collective-permute",
                                        "quickreduce",
                                        "userbuffers_",
                                        NULL};
    static const char *const local_steps[] = {"get_dispatch_layout", NULL};
    static const char anonymous[] = "(anonymous namespace)::";
    const char *last = strstr(name, anonymous);
    size_t size = strcspn(name, "<(");
    if (last == name + size)
        size += strlen(anonymous) + strcspn(last + strlen(anonymous), "<(");
    char *own_name = memory_printf("%.*s", (int)size, name);
    bool communicates = mentions_any(own_name, words) && !mentions_any(own_name, local_steps);
    free(own_name);
    return communicates;
}

enum evt_class classify_region(const struct evt_region *region)
{
    const char *name = region->name ? region->name : "";
    enum evt_class category = region->category;
    if (category == EVT_CLASS_USER)
        category = class_of_group(region->group);
    if (category == EVT_CLASS_USER)
        category = class_of_name(name);
    bool communicates = category == EVT_CLASS_GPU_KERNEL && kernel_communicates(name);
    return communicates ? EVT_CLASS_GPU_COMMUNICATION : category;
}
