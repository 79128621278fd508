/* Writes a run in a foreign format, of any size, for tests and benchmarks, and prints how many events it has.
 *
 *     foreign-trace mpitrace|vapro|hpctoolkit|projections FOLDER RANKS STEPS SEED
 *
 * In each step every rank computes, sends 64 bytes to the next rank and receives from the previous one. An
 * event is an enter, a leave, a message's end or a counter value, as libotf2 would count it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/files/output.h"
#include "base/text/text.h"

enum { MESSAGE_BYTES = 64, STEP_US = 1000, MAX_WORK_US = 200 };

struct run {
    const char *folder;
    uint32_t ranks, steps;
    unsigned seed;
    uint64_t events;
    struct output file;
    struct fault fault;
};

static uint32_t some_work(struct run *run)
{
    return 1 + (uint32_t)rand_r(&run->seed) % MAX_WORK_US;
}

/* Takes over the name. */
static void begin_file(struct run *run, char *name)
{
    char *path = memory_printf("%s/%s", run->folder, name);
    if (!output_open(&run->file, path, &run->fault))
        output_to_memory(&run->file);
    free(path);
    free(name);
}

static void end_file(struct run *run)
{
    output_commit(&run->file, &run->fault);
}

static void put(struct run *run, uint64_t value, size_t size)
{
    value = htole64(value);
    output_write(&run->file, &value, size);
}

static void put_words(struct run *run, const uint64_t *words, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        put(run, words[i], size);
}

#define PUT_ALL(run, size, ...)                                                                              \
    put_words(run, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})), size)

static void mpitrace_call(struct run *run, uint32_t rank, uint64_t start_us, uint32_t id, uint32_t source,
                          uint32_t destination)
{
    put(run, (uint64_t)bits_of_real((double)start_us / 1e6), 8);
    put(run, (uint64_t)bits_of_real((double)(start_us + some_work(run)) / 1e6), 8);
    PUT_ALL(run, 4, rank, id, source, destination, MESSAGE_BYTES, 0x401000 + id + 64 * (some_work(run) % 8),
            0x402000, 0);
    run->events += 3;
}

static void write_mpitrace(struct run *run)
{
    enum { SEND = 2, RECEIVE = 15 };
    begin_file(run, memory_printf("1.trc"));
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        for (uint64_t us = 0; us < (uint64_t)run->steps * STEP_US; us += STEP_US) {
            mpitrace_call(run, rank, us + STEP_US / 4, SEND, UINT32_MAX, (rank + 1) % run->ranks);
            mpitrace_call(run, rank, us + STEP_US / 2, RECEIVE, (rank + run->ranks - 1) % run->ranks,
                          UINT32_MAX);
        }
    }
    end_file(run);
}

static void vapro_log(struct run *run, uint32_t rank, unsigned kind)
{
    enum { SENDRECV = 260, VERTEX = 0x401451 };
    begin_file(run, memory_printf("log%u_%" PRIu32 ".txt", kind, rank));
    output_printf(&run->file, "{\"edge\":[{\"ccnt\":1,\"info\":[%d,%d],\"value\":[", VERTEX, VERTEX);
    for (uint32_t step = 0; step < run->steps; step++) {
        uint32_t work = some_work(run);
        double end = (step + (kind + 1) / 2.0) * STEP_US / 1e6;
        output_printf(&run->file,
                      "%s[%" PRIu32 ",%d,0,0,\"T\",%.17g,%.17g,0,0,0,0,%" PRIu32 ",0,0,0,0,0,0,0,0]",
                      step ? "," : "", work * 1000, SENDRECV, end, work / 1e6, work * 2300);
        run->events += 4;
    }
    output_text(&run->file, "]}]}\n");
    end_file(run);
}

static void write_vapro(struct run *run)
{
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        vapro_log(run, rank, 0);
        vapro_log(run, rank, 1);
    }
}

static void projections_step(struct run *run, uint32_t pe, uint32_t step)
{
    uint32_t source = (pe + run->ranks - 1) % run->ranks;
    int64_t event = (int64_t)step - 1;
    uint64_t start = (uint64_t)step * STEP_US, sent = start + some_work(run), end = sent + some_work(run);
    output_printf(&run->file, "2 4 1 %" PRIu64 " %" PRId64 " %" PRIu32 " %d 0 %" PRIu32 " %" PRIu64 "\n",
                  start, event, source, MESSAGE_BYTES, pe, start);
    output_printf(&run->file, "1 4 1 %" PRIu64 " %" PRIu32 " %" PRIu32 " %d 1\n", sent, step, pe,
                  MESSAGE_BYTES);
    output_printf(&run->file, "3 0 1 %" PRIu64 " %" PRId64 " %" PRIu32 " 0 %" PRIu64 "\n", end, event, source,
                  end);
    output_printf(&run->file, "14 %" PRIu64 " %" PRIu32 "\n15 %" PRIu64 " %" PRIu32 "\n", end, pe,
                  start + STEP_US, pe);
    run->events += 8;
}

static void write_projections(struct run *run)
{
    begin_file(run, memory_printf("ring.sts"));
    output_printf(&run->file,
                  "PROJECTIONS_ID\nVERSION 11.0\nPROCESSORS %" PRIu32 "\nTOTAL_CHARES 1\nTOTAL_EPS 2\n"
                  "CHARE 0 \"Ring\" 1\nENTRY CHARE 0 \"Ring()\" 0 0\nENTRY CHARE 1 \"step()\" 0 0\nEND\n",
                  run->ranks);
    end_file(run);
    for (uint32_t pe = 0; pe < run->ranks; pe++) {
        begin_file(run, memory_printf("ring.%" PRIu32 ".log", pe));
        output_text(&run->file, "PROJECTIONS-RECORD 1\n6 0\n");
        for (uint32_t step = 0; step < run->steps; step++)
            projections_step(run, pe, step);
        output_printf(&run->file, "7 %" PRIu64 "\n", (uint64_t)run->steps * STEP_US);
        end_file(run);
    }
}

/* HPCToolkit's tree: "main thread" > main > a line > the leaves. Context ids count from 1 in that order. */
enum { LEAVES = 3, FIRST_LEAF = 4, HEADER = 16, SECTION_PAIR = 16 };

static void begin_database(struct run *run, const char *name, const char *tag)
{
    begin_file(run, memory_printf("%s", name));
    output_printf(&run->file, "HPCTOOLKIT%s", tag);
    PUT_ALL(run, 1, 4, 0);
}

static void put_context(struct run *run, uint64_t children_size, uint64_t children, uint32_t id,
                        uint64_t function)
{
    PUT_ALL(run, 8, children_size, children);
    put(run, id, 4);
    PUT_ALL(run, 1, 1, 1, 0, 1); /* has a function, is called, is a function, has one word */
    PUT_ALL(run, 8, 0, function);
}

static void hpctoolkit_meta(struct run *run)
{
    static const char texts[][16] = {"main", "compute", "MPI_Send", "MPI_Recv", "main thread",
                                     "RANK", "THREAD",  "NODE",     "ring.c"};
    enum {
        TEXT = 16,
        ENTRY_TEXT = 4,
        RANK_TEXT = 5,
        FILE_TEXT = 8,
        FUNCTION = 40,
        CALL = 40,
        LINE = 48,
        SECTIONS = 8
    };
    const uint64_t strings = HEADER + SECTIONS * SECTION_PAIR, general = strings + sizeof texts,
                   kinds = general + 16, files = kinds + 40, functions = files + 32,
                   contexts = functions + 16 + (uint64_t)(1 + LEAVES) * FUNCTION, empty = contexts + 16 + 32,
                   root = empty + 32, line = root + CALL, leaves = line + LINE;
    const uint64_t rank = strings + (uint64_t)RANK_TEXT * TEXT,
                   file_name = strings + (uint64_t)FILE_TEXT * TEXT;
    begin_database(run, "meta.db", "meta");
    PUT_ALL(run, 8, 16, general, 40, kinds, 32, empty, 48, contexts, sizeof texts, strings, 16, empty, 32,
            files, contexts - functions, functions);
    output_write(&run->file, texts, sizeof texts);
    PUT_ALL(run, 8, file_name, file_name, kinds + 16, 3, rank, rank + TEXT, rank + TEXT + TEXT);
    PUT_ALL(run, 8, files + 16, 1 | UINT64_C(16) << 32, 0, file_name, functions + 16,
            (1 + LEAVES) | (uint64_t)FUNCTION << 32);
    for (uint64_t i = 0; i <= LEAVES; i++)
        PUT_ALL(run, 8, strings + i * TEXT, 0, 0, files + 16, 10 * (i + 1));
    PUT_ALL(run, 8, contexts + 16, 1 | 32 << 16, CALL, root, 1 | UINT64_C(1) << 32,
            strings + (uint64_t)ENTRY_TEXT * TEXT, 0, 0, 0, 0);
    put_context(run, LINE, line, 2, functions + 16);
    PUT_ALL(run, 8, (uint64_t)LEAVES * CALL, leaves);
    PUT_ALL(run, 1, 3, 0, 0, 0, 2, 0, 2, 2); /* id 3; has a line, is inside, is a line, has two words */
    PUT_ALL(run, 8, 0, files + 16, 12);
    for (uint32_t i = 0; i < LEAVES; i++)
        put_context(run, 0, 0, FIRST_LEAF + i, functions + 16 + (uint64_t)(i + 1) * FUNCTION);
    output_text(&run->file, "_meta.db");
    end_file(run);
}

static void hpctoolkit_profiles(struct run *run)
{
    enum { PROFILE = 48, TUPLE = 56 };
    const uint64_t list = HEADER + 2 * SECTION_PAIR,
                   tuples = list + 16 + (run->ranks + UINT64_C(1)) * PROFILE;
    begin_database(run, "profile.db", "prof");
    PUT_ALL(run, 8, tuples - list, list, (uint64_t)run->ranks * TUPLE, tuples, list + 16,
            (run->ranks + 1) | (uint64_t)PROFILE << 32);
    PUT_ALL(run, 8, 0, 0, 0, 0, 0, 1);
    for (uint64_t rank = 0; rank < run->ranks; rank++)
        PUT_ALL(run, 8, 0, 0, 0, 0, tuples + rank * TUPLE, 0);
    for (uint64_t rank = 0; rank < run->ranks; rank++)
        PUT_ALL(run, 8, 3, 2, 0, rank << 32, 0, 1, 0);
    output_text(&run->file, "_prof.db");
    end_file(run);
}

static void write_hpctoolkit(struct run *run)
{
    enum { LINE = 24, SAMPLE = 12 };
    const uint64_t epoch = UINT64_C(1700000000000000000), line_size = (uint64_t)run->steps * LEAVES * SAMPLE;
    const uint64_t section = HEADER + SECTION_PAIR, samples = section + 32 + (uint64_t)run->ranks * LINE;
    hpctoolkit_meta(run);
    hpctoolkit_profiles(run);
    begin_database(run, "trace.db", "trce");
    PUT_ALL(run, 8, samples - section, section, section + 32, run->ranks | (uint64_t)LINE << 32, epoch,
            epoch + (uint64_t)run->steps * STEP_US * 1000);
    for (uint64_t rank = 0; rank < run->ranks; rank++)
        PUT_ALL(run, 8, rank + 1, samples + rank * line_size, samples + (rank + 1) * line_size);
    for (uint64_t sample = 0, each = line_size / SAMPLE; sample < run->ranks * each; sample++) {
        put(run, epoch + (sample % each * (STEP_US / LEAVES) + some_work(run)) * 1000, 8);
        put(run, FIRST_LEAF + sample % LEAVES, 4);
        run->events += 2;
    }
    output_text(&run->file, "trace.db");
    end_file(run);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(struct run *run);
    } formats[] = {{"mpitrace", write_mpitrace},
                   {"vapro", write_vapro},
                   {"projections", write_projections},
                   {"hpctoolkit", write_hpctoolkit}};
    for (size_t i = 0; argc == 6 && i < COUNT_OF(formats); i++) {
        if (!text_equals(argv[1], formats[i].name))
            continue;
        struct run run = {argv[2], (uint32_t)strtoul(argv[3], NULL, 10), (uint32_t)strtoul(argv[4], NULL, 10),
                          (unsigned)strtoul(argv[5], NULL, 10)};
        mkdir(run.folder, 0777);
        formats[i].write(&run);
        if (run.fault.kind != FAULT_NONE)
            return fprintf(stderr, "foreign-trace: %s\n", run.fault.text), 1;
        return printf("%" PRIu64 "\n", run.events) < 0;
    }
    return fputs("usage: foreign-trace FORMAT FOLDER RANKS STEPS SEED\n", stderr), 2;
}
