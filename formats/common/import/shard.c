#include "formats/common/import/shard.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "evt/trace.h"

enum { SAMPLE_SIZE = 16 << 10, SAMPLES_PER_FILE = 4, SAMPLED_FILES_PER_FOLDER = 16, SAMPLED_DEPTH = 2 };

static bool variable(const char *name, uint64_t *value)
{
    return decimal_is_whole(getenv(name), value);
}

/* Slurm describes only the array that is running. When some tasks of a larger one are run again, their
 * numbers would give them the wrong ranks, or all ranks. */
static bool place_in_array(uint64_t task, uint64_t count, uint64_t *index, struct fault *fault)
{
    uint64_t first = 0;
    uint64_t step = 1;
    uint64_t last;
    variable("SLURM_ARRAY_TASK_MIN", &first);
    variable("SLURM_ARRAY_TASK_STEP", &step);
    step = step ? step : 1;
    *index = (task - first) / step;
    bool has_gaps = variable("SLURM_ARRAY_TASK_MAX", &last) && (last - first) / step + 1 != count;
    return (count > 1 && !has_gaps) ||
           fail_usage(fault,
                      "this job array has %s, as when tasks are run again, so auto cannot tell the "
                      "number of shards; give K/N, as in $SLURM_ARRAY_TASK_ID/8",
                      has_gaps ? "gaps" : "only one task");
}

/* Inside a task of a job array, a launcher usually starts just one process. So the first launcher that
 * started several decides, and otherwise the array does. */
static bool place_in_job(uint64_t *index, uint64_t *count, struct fault *fault)
{
    static const struct {
        const char *index, *count;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        if (!variable(launchers[i].count, count) || !variable(launchers[i].index, index))
            continue;
        if (*count > 1)
            return true;
        is_found = true;
    }
    uint64_t task;
    if (variable("SLURM_ARRAY_TASK_ID", &task) && variable("SLURM_ARRAY_TASK_COUNT", count))
        return place_in_array(task, *count, index, fault);
    *count = 1;
    return is_found ||
           fail_usage(fault, "auto works only in a Slurm job array, or under srun or mpirun; give K/N");
}

bool shard_parse(const char *text, struct shard *shard, struct fault *fault)
{
    uint64_t index = 0;
    uint64_t count = 0;
    const char *slash = strchr(text, '/');
    if (text_equals(text, "auto")) {
        if (!place_in_job(&index, &count, fault))
            return false;
    } else if (!slash || decimal_unsigned(text, slash, &index) != slash ||
               !decimal_is_whole(slash + 1, &count)) {
        return fail_usage(fault, "expected K/N, as in 0/4, or auto");
    }
    if (index >= count || count > EVT_MAX_RANKS)
        return fail_usage(fault, "there is no shard %llu of %llu: K runs from 0 to N - 1",
                          (unsigned long long)index, (unsigned long long)count);
    *shard = (struct shard){(uint32_t)index, (uint32_t)count};
    return true;
}

struct weighed_rank {
    uint64_t weight;
    size_t rank;
};

static int compare_heavier_first(const void *first, const void *second)
{
    const struct weighed_rank *a = first;
    const struct weighed_rank *b = second;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->rank, b->rank);
}

/* Each rank in turn, the heaviest first, goes to the shard that is lightest so far. */
uint32_t *shard_balance(const uint64_t *weights, size_t rank_count, uint32_t shard_count)
{
    struct weighed_rank *ranks = memory_zeroed(rank_count, sizeof *ranks);
    for (size_t rank = 0; rank < rank_count; rank++)
        ranks[rank] = (struct weighed_rank){weights[rank], rank};
    qsort(ranks, rank_count, sizeof *ranks, compare_heavier_first);
    size_t used_shards = min_size(shard_count, rank_count);
    uint64_t *loads = memory_zeroed(used_shards, sizeof *loads);
    uint32_t *shards = memory_zeroed(rank_count, sizeof *shards);
    for (size_t i = 0; i < rank_count; i++) {
        uint32_t lightest = 0;
        for (uint32_t shard = 1; shard < used_shards; shard++)
            lightest = loads[shard] < loads[lightest] ? shard : lightest;
        loads[lightest] += ranks[i].weight + 1;
        shards[ranks[i].rank] = lightest;
    }
    free(loads);
    free(ranks);
    return shards;
}

static uint64_t mixed(uint64_t hash, uint64_t more)
{
    uint8_t both[2 * sizeof hash];
    store_le64(both, hash);
    store_le64(both + sizeof hash, more);
    return hash_bytes(both, sizeof both);
}

static uint64_t hash_samples(const char *path, uint64_t file_size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    char sample[SAMPLE_SIZE];
    size_t size = min_size(file_size, sizeof sample);
    uint64_t hash = 0;
    for (uint64_t i = 0; i < SAMPLES_PER_FILE; i++)
        if (file_read_at(descriptor, sample, size, (file_size - size) * i / (SAMPLES_PER_FILE - 1)))
            hash = mixed(hash, hash_bytes(sample, size));
    close(descriptor);
    return hash;
}

/* Shards and their logs are often written beside the trace while other shards start. */
static bool is_job_output(const char *name)
{
    return text_ends_with(name, ".evt") || text_ends_with(name, ".out") || text_ends_with(name, ".err");
}

/* Returns 0 for a path that holds no data. */
static uint64_t hash_path(const char *path, unsigned depth, bool is_sampled) /* NOLINT(misc-no-recursion) */
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    if (S_ISREG(status.st_mode))
        return mixed((uint64_t)status.st_size, is_sampled ? hash_samples(path, (uint64_t)status.st_size) : 0);
    struct paths entries = {0};
    struct fault ignored = {0};
    if (depth < SAMPLED_DEPTH)
        folder_list(path, "*", &entries, &ignored);
    uint64_t hash = 0;
    for (size_t i = 0, hashed = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        uint64_t more =
            is_job_output(entry) ? 0 : hash_path(entry, depth + 1, hashed < SAMPLED_FILES_PER_FOLDER);
        hash = more ? mixed(hash, more) : hash;
        hashed += more != 0;
    }
    paths_free(&entries);
    return hash;
}

uint64_t shard_fingerprint(const char *path, const struct input *pipe)
{
    if (pipe)
        return hash_bytes(pipe->at,
                          min_size((size_t)(pipe->end - pipe->at), SAMPLES_PER_FILE * (size_t)SAMPLE_SIZE));
    return hash_path(path, 0, true);
}
