/* chrome-trace STYLE MEGABYTES SEED: a Chrome trace of about that size, in the manner of a real producer.
 *
 *   pytorch    operators with args, launches, kernels and flows; GPU events follow the CPU's
 *   shuffled   the same steps in a scrambled order, and with an id in each operator's name
 *   compact    short "X" events on four threads, children before parents
 *   halves     "B" and "E" events on four threads
 *
 * It prints the number of calls on stderr. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text/text.h"
#include "tests/support/random.h"

enum { STEP_NS = 100000, THREADS = 4, CHILDREN = 4, PID = 2910249, SCRAMBLER = 1000003, KERNEL_KINDS = 40 };

static const char *const operators[] = {
    "aten::empty",      "aten::conv2d",
    "aten::add_",       "aten::batch_norm",
    "aten::as_strided", "aten::mm",
    "aten::relu_",      "aten::view",
    "aten::copy_",      "autograd::engine::evaluate_function: MmBackward0"};

struct writer {
    struct output output;
    uint64_t random, calls;
};

static const char *any_operator(struct writer *writer)
{
    return operators[random_below(&writer->random, COUNT_OF(operators))];
}

static struct number_text microseconds(uint64_t nanoseconds)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%" PRIu64 ".%03" PRIu64, nanoseconds / 1000,
             nanoseconds % 1000);
    return number;
}

static uint64_t start_of(uint64_t step)
{
    return UINT64_C(4458676522690655) + step * STEP_NS;
}

/* Leaves the args open. */
static void pytorch_call(struct writer *writer, const char *category, const char *name, bool is_on_gpu,
                         uint64_t start, uint64_t duration)
{
    output_printf(&writer->output,
                  "  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d,\n"
                  "    \"ts\": %s, \"dur\": %s,\n    \"args\": {\n      \"External id\": %" PRIu64,
                  category, name, is_on_gpu ? 0 : PID, is_on_gpu ? 7 : PID, microseconds(start).text,
                  microseconds(duration + random_below(&writer->random, 4000)).text, ++writer->calls);
}

static void pytorch_flow(struct writer *writer, bool is_on_gpu, uint64_t id, uint64_t time)
{
    output_printf(&writer->output,
                  "\n    }\n  },\n  {\n    \"ph\": \"%c\", \"id\": %" PRIu64
                  ", \"pid\": %d, \"tid\": %d, \"ts\": %s,\n"
                  "    \"cat\": \"ac2g\", \"name\": \"ac2g\"%s\n  },\n",
                  is_on_gpu ? 'f' : 's', id, is_on_gpu ? 0 : PID, is_on_gpu ? 7 : PID,
                  microseconds(time).text, is_on_gpu ? ", \"bp\": \"e\"" : "");
}

static void host_step(struct writer *writer, uint64_t step, bool has_ids)
{
    uint64_t depth = 1 + random_below(&writer->random, CHILDREN);
    for (uint64_t level = 0; level < depth; level++) {
        char *name =
            memory_printf(has_ids ? "%s, op_id = %" PRIu64 : "%s", any_operator(writer), writer->calls);
        pytorch_call(writer, "cpu_op", name, false, start_of(step) + level * 3000, 90000 - level * 12000);
        output_printf(&writer->output,
                      ",\"Record function id\": 0, \"Sequence number\": %" PRIu64
                      ", \"Fwd thread id\": 1, \"Ev Idx\": %" PRIu64 "\n    }\n  },\n",
                      step, writer->calls);
        free(name);
    }
    pytorch_call(writer, "cuda_runtime", "cudaLaunchKernel", false, start_of(step) + 20000, 5000);
    output_printf(&writer->output, ",\n      \"cbid\": 211, \"correlation\": %" PRIu64, step);
    pytorch_flow(writer, false, step, start_of(step) + 20000);
}

static void gpu_step(struct writer *writer, uint64_t step)
{
    char *name = memory_printf("void at::native::vectorized_elementwise_kernel<%" PRIu32
                               ", at::native::CUDAFunctor_add<float>, at::detail::Array<char*, 3> >(int, "
                               "at::native::CUDAFunctor_add<float>, at::detail::Array<char*, 3>)",
                               random_below(&writer->random, KERNEL_KINDS));
    pytorch_call(writer, "kernel", name, true, start_of(step) + 40000, 30000);
    output_printf(&writer->output,
                  ",\n      \"queued\": 0, \"device\": 0, \"context\": 1,\n      \"stream\": 7, "
                  "\"correlation\": %" PRIu64
                  ",\n      \"registers per thread\": 22,\n      \"shared memory\": 0,\n"
                  "      \"blocks per SM\": 0.074074,\n      \"warps per SM\": 1.259259,\n"
                  "      \"grid\": [%" PRIu32 ", 1, 1],\n      \"block\": [128, 1, 1],\n"
                  "      \"est. achieved occupancy %%\": 67",
                  step, 1U << random_below(&writer->random, 12));
    pytorch_flow(writer, true, step, start_of(step) + 40000);
    free(name);
}

static void write_pytorch(struct writer *writer, uint64_t size, bool is_shuffled)
{
    enum { USUAL_STEP_SIZE = 2000 };
    uint64_t steps = size / USUAL_STEP_SIZE;
    uint64_t stride =
        is_shuffled ? SCRAMBLER * (uint64_t)SCRAMBLER : 1; /* a prime's square: all steps come */
    for (uint64_t i = 0; i < steps; i++)
        host_step(writer, stride % steps * i % steps, is_shuffled);
    for (uint64_t i = 0; i < steps; i++)
        gpu_step(writer, stride % steps * i % steps);
}

static void small_event(struct writer *writer, char phase, uint64_t thread, uint64_t time, uint64_t duration)
{
    output_printf(&writer->output, "{\"pid\":%d,\"tid\":%" PRIu64 ",\"ts\":%s,\"ph\":\"%c\"", PID,
                  PID + thread, microseconds(time).text, phase);
    if (phase == 'X')
        output_printf(&writer->output, ",\"dur\":%s", microseconds(duration).text);
    if (phase != 'E')
        output_printf(&writer->output, ",\"cat\":\"fee\",\"name\":\"%s\"", any_operator(writer));
    output_text(&writer->output, "},");
    writer->calls += phase != 'E';
}

static void small_step(struct writer *writer, uint64_t step, bool has_halves)
{
    uint64_t thread = step % THREADS;
    uint64_t time = start_of(step / THREADS);
    if (has_halves)
        small_event(writer, 'B', thread, time, 0);
    for (uint32_t left = random_below(&writer->random, CHILDREN + 1); left; left--) {
        uint64_t duration = random_below(&writer->random, STEP_NS / CHILDREN / 2);
        small_event(writer, has_halves ? 'B' : 'X', thread, ++time, duration);
        time += duration;
        if (has_halves)
            small_event(writer, 'E', thread, time, 0);
    }
    uint64_t start = start_of(step / THREADS);
    small_event(writer, has_halves ? 'E' : 'X', thread, has_halves ? time + 1 : start, time + 1 - start);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: chrome-trace pytorch|shuffled|compact|halves MEGABYTES SEED\n", stderr);
        return 2;
    }
    uint64_t size = strtoull(argv[2], NULL, 10) * 1000000;
    struct writer writer = {.random = strtoull(argv[3], NULL, 10)};
    struct fault fault = {0};
    output_open(&writer.output, NULL, &fault);
    output_text(&writer.output, "{\"traceEvents\": [\n");
    if (text_equals(argv[1], "pytorch") || text_equals(argv[1], "shuffled"))
        write_pytorch(&writer, size, text_equals(argv[1], "shuffled"));
    else
        for (uint64_t step = 0; output_size(&writer.output) < size; step++)
            small_step(&writer, step, text_equals(argv[1], "halves"));
    output_text(&writer.output, "{}]}\n");
    fprintf(stderr, "%" PRIu64 "\n", writer.calls);
    return !output_commit(&writer.output, &fault);
}
