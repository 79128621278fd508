#include "formats/cube/layout.h"

#include "base/text/text.h"

/* A root comes first. Then each path, in the order of the document, gets a run of places for its children. */
uint32_t *cube_inclusive_positions(const uint32_t *parents, size_t count)
{
    uint32_t *positions = memory_zeroed(count, sizeof *positions);
    uint32_t *children = memory_zeroed(count, sizeof *children);
    uint32_t *next_child = memory_zeroed(count, sizeof *next_child);
    for (size_t path = 0; path < count; path++)
        if (parents[path] != EVT_NONE)
            children[parents[path]]++;
    uint32_t next = 0;
    for (size_t path = 0; path < count; path++) {
        positions[path] = parents[path] == EVT_NONE ? next++ : next_child[parents[path]]++;
        next_child[path] = next;
        next += children[path];
    }
    free(children);
    free(next_child);
    return positions;
}

/* Only the words that decide a region's class are listed. The last entry of each table stands for all others.
 */
struct word {
    const char *text;
    uint8_t number;
};

static const struct word roles[] = {
    {"function", OTF2_REGION_ROLE_FUNCTION},
    {"wrapper", OTF2_REGION_ROLE_WRAPPER},
    {"loop", OTF2_REGION_ROLE_LOOP},
    {"code", OTF2_REGION_ROLE_CODE},
    {"critical", OTF2_REGION_ROLE_CRITICAL},
    {"ordered", OTF2_REGION_ROLE_ORDERED},
    {"barrier", OTF2_REGION_ROLE_BARRIER},
    {"implicit barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER},
    {"taskwait", OTF2_REGION_ROLE_TASK_WAIT},
    {"task wait", OTF2_REGION_ROLE_TASK_WAIT},
    {"thread wait", OTF2_REGION_ROLE_THREAD_WAIT},
    {"point2point", OTF2_REGION_ROLE_POINT2POINT},
    {"one2all", OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"all2one", OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"all2all", OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"other collective", OTF2_REGION_ROLE_COLL_OTHER},
    {"file io", OTF2_REGION_ROLE_FILE_IO},
    {"file io metadata", OTF2_REGION_ROLE_FILE_IO_METADATA},
    {"data transfer", OTF2_REGION_ROLE_DATA_TRANSFER},
    {"artificial", OTF2_REGION_ROLE_ARTIFICIAL},
    {NULL, OTF2_REGION_ROLE_UNKNOWN},
};

static const struct word paradigms[] = {
    {"user", OTF2_PARADIGM_USER},       {"mpi", OTF2_PARADIGM_MPI},
    {"shmem", OTF2_PARADIGM_SHMEM},     {"gaspi", OTF2_PARADIGM_GASPI},
    {"openmp", OTF2_PARADIGM_OPENMP},   {"cuda", OTF2_PARADIGM_CUDA},
    {"hip", OTF2_PARADIGM_HIP},         {"opencl", OTF2_PARADIGM_OPENCL},
    {"openacc", OTF2_PARADIGM_OPENACC}, {"measurement", OTF2_PARADIGM_MEASUREMENT_SYSTEM},
    {NULL, OTF2_PARADIGM_UNKNOWN},
};

static uint8_t number_of(const struct word *word, const char *text)
{
    while (word->text && !text_equals(word->text, text))
        word++;
    return word->number;
}

static const char *text_of(const struct word *word, uint8_t number)
{
    while (word->text && word->number != number)
        word++;
    return word->text ? word->text : "unknown";
}

struct scorep_kind cube_kind_named(const char *role, const char *paradigm)
{
    return (struct scorep_kind){number_of(roles, role), number_of(paradigms, paradigm)};
}

const char *cube_role_name(OTF2_RegionRole role)
{
    return text_of(roles, role);
}

const char *cube_paradigm_name(OTF2_Paradigm paradigm)
{
    return text_of(paradigms, paradigm);
}
