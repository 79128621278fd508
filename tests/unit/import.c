/* The classes of regions, the names of collectives, and the balance of shards. */
#include "engine/classify.h"
#include "formats/common/import/shard.h"
#include "tests/support/unit.h"

static void names_and_groups_give_the_class(void **state)
{
    (void)state;
    static const struct evt_region regions[] = {
        {"MPI_Send()", EVT_CLASS_MPI},
        {"mpi_allreduce_", EVT_CLASS_MPI},
        {"mpi_setup", EVT_CLASS_USER},
        {"!$omp implicit barrier @a.c:3", EVT_CLASS_OPENMP_WAIT},
        {"!$omp parallel @barrier.c:3", EVT_CLASS_OPENMP_WORK},
        {"!$omp critical sblock @a.c:3", EVT_CLASS_OPENMP_WORK},
        {"cuLaunchKernel", EVT_CLASS_GPU_API},
        {"cull", EVT_CLASS_USER},
        {"read", EVT_CLASS_IO},
        {"read_input", EVT_CLASS_USER},
        {"Idle", EVT_CLASS_IDLE},
        {"gemm", EVT_CLASS_GPU_KERNEL, "kernel"},
        {"ncclKernel_AllReduce", EVT_CLASS_GPU_COMMUNICATION, "Kernel"},
        {"ncclAllReduce", EVT_CLASS_USER},
    };
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        struct evt_region unknown = {.name = regions[i].name, .group = regions[i].group};
        assert_string_equal(evt_class_names[classify_region(&unknown)], evt_class_names[regions[i].category]);
    }
}

static void collectives_are_known_in_any_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum evt_operation operation;
        bool nonblocking;
    } cases[] = {
        {"MPI_Iallreduce", EVT_ALLREDUCE, true}, {"mpi_bcast_", EVT_BROADCAST},
        {"MPI_Gatherv()", EVT_GATHER},           {"MPI_Reduce_scatter_block", EVT_REDUCE_SCATTER},
        {"nccl:all_reduce", EVT_ALLREDUCE},      {"_allgather_base", EVT_ALLGATHER},
    };
    enum evt_operation operation;
    bool nonblocking;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(classify_collective(cases[i].name, &operation, &nonblocking));
        assert_int_equal(operation, cases[i].operation);
        assert_int_equal(nonblocking, cases[i].nonblocking);
    }
    assert_false(classify_collective("MPI_Reduce_local", &operation, NULL));
}

static void a_heavy_rank_gets_a_shard_to_itself(void **state)
{
    (void)state;
    static const uint64_t weights[] = {10, 10, 100, 10, 10};
    static const uint32_t expected[] = {1, 2, 0, 1, 2};
    uint32_t *shards = shard_balance(weights, COUNT_OF(weights), 3);
    assert_memory_equal(shards, expected, sizeof expected);
    free(shards);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_groups_give_the_class),
        cmocka_unit_test(collectives_are_known_in_any_spelling),
        cmocka_unit_test(a_heavy_rank_gets_a_shard_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
