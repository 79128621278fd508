/* Writes anchor.xml. Cube's parser understands only a part of XML, so all is spelled as Cube itself spells
 * it.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/text/text.h"
#include "formats/cube/export/axes.h"
#include "formats/cube/layout.h"

/* The names are those of Score-P and Scalasca wherever they have the same metric. */
static const struct metric_words {
    const char *name, *title, *description;
    const char *unit; /* NULL for seconds */
} words[METRIC_COUNTERS] = {
    [METRIC_VISITS] = {"visits", "Visits", "The number of calls", "occ"},
    [METRIC_TIME] = {"time", "Time",
                     "The time in calls, and the computation between the calls of an MPI rank"},
    [METRIC_MIN_TIME] = {"min_time", "Minimum Inclusive Time", "The length of the shortest call"},
    [METRIC_MAX_TIME] = {"max_time", "Maximum Inclusive Time", "The length of the longest call"},
    [METRIC_WAITS +
        WAIT_LATE_RECEIVER] = {"mpi_latereceiver", "MPI Late Receiver", "Waiting for a receive to be posted"},
    [METRIC_WAITS + WAIT_ABSENT_RECEIVER] = {"mpi_absent_receiver", "MPI Absent Receiver",
                                             "Waiting for a receiver that is outside MPI"},
    [METRIC_WAITS +
        WAIT_LATE_SENDER] = {"mpi_latesender", "MPI Late Sender", "Waiting for a message to be sent"},
    [METRIC_WAITS + WAIT_ABSENT_SENDER] = {"mpi_absent_sender", "MPI Absent Sender",
                                           "Waiting for a sender that is outside MPI"},
    [METRIC_WAITS + WAIT_AT_BARRIER] = {"mpi_barrier_wait", "MPI Wait at Barrier",
                                        "Waiting for the last rank at a barrier"},
    [METRIC_WAITS + WAIT_AT_NXN] = {"mpi_wait_nxn", "MPI Wait at N x N",
                                    "Waiting for the last rank in an exchange among all"},
    [METRIC_WAITS +
        WAIT_LATE_BROADCAST] = {"mpi_latebroadcast", "MPI Late Broadcast", "Waiting for the root"},
    [METRIC_WAITS + WAIT_EARLY_REDUCE] = {"mpi_earlyreduce", "MPI Early Reduce",
                                          "Waiting at the root for the last contribution"},
    [METRIC_WAITS + WAIT_EARLY_SCAN] = {"mpi_earlyscan", "MPI Early Scan", "Waiting for lower ranks"},
    [METRIC_WAITS +
        WAIT_FOR_NEIGHBOUR] = {"mpi_late_neighbour", "MPI Late Neighbour", "Waiting for the last neighbour"},
    [METRIC_WAITS + WAIT_AT_FENCE] = {"mpi_rma_wait_at_fence", "MPI Wait at Fence",
                                      "Waiting for the last rank at a fence"},
    [METRIC_WAITS +
        WAIT_AT_FILE] = {"mpi_file_wait", "MPI Wait at File", "Waiting for the last rank in collective I/O"},
    [METRIC_WAITS + WAIT_AT_SETUP] = {"mpi_setup_wait", "MPI Wait at Setup",
                                      "Waiting for the last rank to make or free a handle"},
    [METRIC_WAITS +
        WAIT_AT_OPENMP_BARRIER] = {"omp_ebarrier_wait", "OpenMP Wait at Barrier",
                                   "Waiting for the last thread at a barrier that is not named as implicit"},
    [METRIC_WRONG_ORDER] = {"mpi_latesender_wo", "MPI Late Sender, wrong order",
                            "The part of Late Sender after which an older message was received"},
    [METRIC_FINALIZE_WAIT] = {"mpi_finalize_wait", "MPI Wait at Finalize",
                              "Waiting for the last rank in MPI_Finalize"},
    [METRIC_IMPLICIT_BARRIER_WAIT] = {"omp_ibarrier_wait", "OpenMP Wait at Implicit Barrier",
                                      "Waiting for the last thread at an implicit barrier"},
    [METRIC_CRITICAL_PATH] = {"critical_path", "Critical path profile",
                              "The time on the chain of activity that sets the length of the run"},
};

/* Cube understands the named entities, and shows numbered ones as they are. */
static void write_text(struct output *output, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    text_write_replacing(output, text, TEXT_MARKUP, special, entities);
}

static void write_element(struct output *output, const char *tag, const char *text)
{
    output_char(output, '<');
    output_text(output, tag);
    output_char(output, '>');
    write_text(output, text);
    output_text(output, "</");
    output_text(output, tag);
    output_text(output, ">\n");
}

/* Cube allows only some characters in a unique name. The text lives as long as `taken`. */
static const char *unique_name(struct interner *taken, const char *wanted)
{
    char *name = memory_printf("%s", wanted);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(":=", *at))
            *at = '_';
    while (!*name || interner_find(taken, name, strlen(name)) != MAP_ABSENT) {
        char *longer = memory_printf("%s_%zu", name, taken->keys.count);
        free(name);
        name = longer;
    }
    uint32_t number = interner_add(taken, name, strlen(name));
    free(name);
    return taken->keys.items[number].bytes;
}

static struct metric_words words_of(const struct evt_trace *trace, uint32_t metric)
{
    if (metric < METRIC_COUNTERS)
        return words[metric];
    const struct evt_counter *counter = &trace->counters.items[metric - METRIC_COUNTERS];
    return (struct metric_words){counter->name, counter->name, counter->scope,
                                 *counter->unit ? counter->unit : "occ"};
}

static void write_metrics(const struct cube_collection *collection, const struct cube_axes *axes,
                          struct output *output)
{
    struct interner taken = {0};
    for (size_t id = 0; id < axes->metrics.count; id++) {
        uint32_t metric = axes->metrics.items[id].index;
        struct metric_words text = words_of(collection->trace, metric);
        output_printf(output, "<metric id=\"%zu\" type=\"%s\">\n", id,
                      metric == METRIC_TIME ? "INCLUSIVE" : "EXCLUSIVE");
        write_element(output, "disp_name", text.title);
        write_element(output, "uniq_name", unique_name(&taken, text.name));
        write_element(output, "dtype",
                      metric == METRIC_MIN_TIME                 ? "MINDOUBLE"
                      : metric == METRIC_MAX_TIME               ? "MAXDOUBLE"
                      : cube_metric_is_real(collection, metric) ? "DOUBLE"
                                                                : "UINT64");
        write_element(output, "uom", text.unit ? text.unit : "sec");
        write_element(output, "url", "");
        write_element(output, "descr", text.description);
        output_text(output, "</metric>\n");
    }
    interner_free(&taken);
}

/* The description holds the class, for our own reader. Scalasca knows an MPI call by its source file. */
static void write_region(struct output *output, size_t id, const struct evt_region *region,
                         struct scorep_kind kind)
{
    int64_t line = region->line ? (int64_t)region->line : -1;
    output_printf(output, "<region id=\"%zu\" mod=\"", id);
    write_text(output, region->category == EVT_CLASS_MPI ? "MPI" : region->file);
    output_printf(output, "\" begin=\"%" PRId64 "\" end=\"%" PRId64 "\">\n", line, line);
    write_element(output, "name", region->name);
    write_element(output, "mangled_name", region->name);
    write_element(output, "paradigm", cube_paradigm_name(kind.paradigm));
    write_element(output, "role", cube_role_name(kind.role));
    write_element(output, "url", "");
    write_element(output, "descr", evt_class_names[region->category]);
    output_text(output, "</region>\n");
}

static bool comes_first_in_source(const struct evt_region *a, const struct evt_region *b)
{
    int order = strcmp(a->file, b->file);
    return !*b->file || (*a->file && (order < 0 || (order == 0 && a->line < b->line)));
}

/* One region for each name of the collection, for the caller to free. */
static struct evt_region *describe_names(const struct cube_collection *collection)
{
    const struct evt_trace *trace = collection->trace;
    struct evt_region *regions = memory_zeroed(collection->names.keys.count, sizeof *regions);
    for (size_t i = 0; i < collection->names.keys.count; i++)
        regions[i] = (struct evt_region){.name = collection->names.keys.items[i].bytes, .file = ""};
    for (size_t i = 0; i < trace->regions.count; i++) {
        const struct evt_region *region = &trace->regions.items[i];
        uint32_t name = interner_find(&collection->names, region->name, strlen(region->name));
        if (name == MAP_ABSENT)
            continue;
        regions[name].category = trace->rows.items[region->row].category;
        if (*region->file && comes_first_in_source(region, &regions[name])) {
            regions[name].file = region->file;
            regions[name].line = region->line;
        }
    }
    return regions;
}

static void write_program(const struct cube_collection *collection, const struct cube_axes *axes,
                          struct output *output)
{
    const struct tree_node *nodes = collection->tree.nodes.items;
    struct evt_region *regions = describe_names(collection);
    struct map ids = {0}; /* of the regions, by name */
    map_number(&ids, nodes[CUBE_ROOT].row);
    write_region(output, 0, &(struct evt_region){.name = CUBE_OWN_ROOT, .file = ""},
                 (struct scorep_kind){OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM});
    for (size_t i = 1; i < axes->nodes.count; i++) {
        size_t next = ids.count;
        uint32_t name = nodes[axes->nodes.items[i]].row;
        if (map_number(&ids, name) == next)
            write_region(output, next, &regions[name],
                         scorep_kind_of(regions[name].name, regions[name].category));
    }
    for (size_t i = 0; i < axes->nodes.count; i++) {
        const struct tree_node *node = &nodes[axes->nodes.items[i]];
        output_printf(output, "<cnode id=\"%zu\" calleeId=\"%" PRIu32 "\">\n", i, map_get(&ids, node->row));
        uint32_t next_depth = i + 1 < axes->nodes.count ? nodes[axes->nodes.items[i + 1]].depth : 0;
        for (uint32_t depth = node->depth + 1; depth > next_depth; depth--)
            output_text(output, "</cnode>\n");
    }
    map_free(&ids);
    free(regions);
}

/* Opens a group or a location. Without a name of its own it is called "WORD NUMBER". */
static void open_numbered(struct output *output, const char *tag, size_t id, const char *name,
                          const char *word, uint32_t number, const char *type)
{
    char *made = memory_printf("%s %" PRIu32, word, number);
    output_printf(output, "<%s Id=\"%zu\">\n", tag, id);
    write_element(output, "name", *name ? name : made);
    output_printf(output, "<rank>%" PRIu32 "</rank>\n<type>%s</type>\n", number, type);
    free(made);
}

static void open_host(struct output *output, uint64_t id, const char *host)
{
    output_printf(output, "<systemtreenode Id=\"%" PRIu64 "\">\n", id);
    write_element(output, "name", *host ? host : "(unknown host)");
    write_element(output, "class", "node");
}

static void write_system(const struct evt_trace *trace, const struct order *locations, struct output *output)
{
    static const char *const types[] = {
        [EVT_THREAD] = "thread", [EVT_GPU_STREAM] = "gpu", [EVT_METRIC_SOURCE] = "metric"};
    output_text(output, "<systemtreenode Id=\"0\">\n<name>machine</name>\n<class>machine</class>\n");
    size_t groups = 0;
    for (size_t i = 0; i < locations->count; i++) {
        const struct ordered *item = &locations->items[i];
        const struct evt_location *location = &trace->locations.items[item->index];
        bool opens_host = !i || item[-1].key != item->key;
        bool opens_group = !i || trace->locations.items[item[-1].index].rank != location->rank;
        output_printf(output, "%s%s", i && opens_group ? "</locationgroup>\n" : "",
                      i && opens_host ? "</systemtreenode>\n" : "");
        if (opens_host)
            open_host(output, item->key + 1, location->host);
        if (opens_group)
            open_numbered(output, "locationgroup", groups++, location->process, "Rank", location->rank,
                          "process");
        open_numbered(output, "location", i, location->name, "Thread", location->thread,
                      types[location->kind]);
        output_text(output, "</location>\n");
    }
    output_text(output, "</locationgroup>\n</systemtreenode>\n</systemtreenode>\n");
}

void cube_write_anchor(const struct cube_collection *collection, const struct cube_axes *axes,
                       struct output *output)
{
    output_printf(output,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<cube version=\"4.4\">\n"
                  "<attr key=\"Creator\" value=\"" CUBE_OWN_MARK " " EVT_VERSION "\"/>\n"
                  "<attr key=\"CUBE_CT_AGGR\" value=\"SUM\"/>\n"
                  "<attr key=\"" CUBE_OWN_FLAGS "\" value=\"%" PRIu32 "\"/>\n"
                  "<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>\n",
                  collection->trace->flags & EVT_EXPORTED_FLAGS);
    write_metrics(collection, axes, output);
    output_text(output, "</metrics>\n<program>\n");
    write_program(collection, axes, output);
    output_text(output, "</program>\n<system>\n");
    write_system(collection->trace, &axes->locations, output);
    output_text(output, "<topologies>\n</topologies>\n</system>\n</cube>\n");
}
