#include "formats/paraver/write/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/order.h"
#include "engine/mpi_table.h"
#include "formats/common/viewer/labels.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/header.h"

enum { FIRST_FUNCTION_VALUE = 3, FIRST_GAUGE_TYPE = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

static int by_counter_name(const void *context, uint32_t left, uint32_t right)
{
    const struct evt_counter *counters = context, *a = &counters[left], *b = &counters[right];
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->scope, b->scope);
    order = order ? order : strcmp(a->unit, b->unit);
    return order ? order : COMPARE(2 * a->mode + a->at_calls, 2 * b->mode + b->at_calls);
}

/* The largest comes first, so the world usually has the number 1, as in Extrae's traces. */
static int by_size_and_name(const void *context, uint32_t left, uint32_t right)
{
    const struct evt_communicator *all = context, *a = &all[left], *b = &all[right];
    int order = COMPARE(b->size, a->size);
    order = order ? order : COMPARE(strstr(b->name, "WORLD") != NULL, strstr(a->name, "WORLD") != NULL);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : COMPARE(a->identity, b->identity);
    return order || !a->size ? order : memcmp(a->members, b->members, a->size * sizeof *a->members);
}

static int64_t mpi_type_of(const char *name)
{
    struct mpi_routine routine = mpi_routine_named(name);
    if (routine.operation != EVT_OPERATION_OTHER)
        return TYPE_MPI_COLLECTIVE;
    if (routine.roles & (ROLE_SENDS | ROLE_RECEIVES | ROLE_COMPLETES | ROLE_PROBES | ROLE_STARTS))
        return TYPE_MPI_POINT_TO_POINT;
    return routine.roles & ROLE_IO ? TYPE_MPI_IO : TYPE_MPI_OTHER;
}

/* Two spellings of one routine cannot share a value, so only the first gets Extrae's. */
static void number_rows(struct numbers *numbers, const uint8_t *uses)
{
    const struct evt_trace *trace = numbers->trace;
    uint32_t *positions = evt_row_positions(trace);
    uint32_t owners[FIRST_FREE_MPI_VALUE];
    memset(owners, UINT8_MAX, sizeof owners);
    numbers->rows = memory_zeroed(trace->rows.count + 1, sizeof *numbers->rows);
    for (uint32_t row = 0; row < trace->rows.count; row++) {
        const char *name = trace->rows.items[row].name;
        numbers->rows[row] = (struct row_numbers){FIRST_FUNCTION_VALUE + positions[row], mpi_type_of(name),
                                                  FIRST_FREE_MPI_VALUE + positions[row],
                                                  uses[row] & USED_AS_FUNCTION, uses[row] & USED_AS_MPI};
        uint32_t *owner = &owners[mpi_has_role(name, ROLE_MPI) ? extrae_mpi_value(name) : 0];
        if (*owner == EVT_NONE || positions[row] < positions[*owner])
            *owner = row;
    }
    for (int64_t value = 1; value < FIRST_FREE_MPI_VALUE; value++)
        if (owners[value] != EVT_NONE)
            numbers->rows[owners[value]].mpi_value = value;
    free(positions);
}

/* Paraver's views of instructions and cycles know those counters by their types. */
static void number_counters(struct numbers *numbers)
{
    enum { INSTRUCTIONS = TYPE_PRESET_COUNTER + 50, CYCLES = TYPE_PRESET_COUNTER + 59 };
    const struct evt_trace *trace = numbers->trace;
    uint32_t *positions = order_positions(trace->counters.count, by_counter_name, trace->counters.items);
    numbers->counter_types = memory_zeroed(trace->counters.count + 1, sizeof(int64_t));
    for (size_t i = 0; i < trace->counters.count; i++) {
        const struct evt_counter *counter = &trace->counters.items[i];
        const char *name = *counter->scope ? "" : counter->name;
        int64_t type = !is_written_as_growth(counter) ? FIRST_GAUGE_TYPE + positions[i]
                       : text_equals(name, "PAPI_TOT_INS") || text_equals(name, "instructions") ? INSTRUCTIONS
                       : text_equals(name, "PAPI_TOT_CYC") || text_equals(name, "cycles")
                           ? CYCLES
                           : TYPE_NATIVE_COUNTER + positions[i];
        numbers->counter_types[i] = type;
    }
    free(positions);
}

static struct short_text function_event(int64_t value)
{
    struct short_text event;
    event.size = (uint8_t)snprintf(event.text, sizeof event.text, ":%d:%" PRId64, TYPE_USER_FUNCTION, value);
    return event;
}

void numbers_assign(struct numbers *numbers, const struct collection *collection)
{
    const struct evt_trace *trace = collection->trace;
    *numbers = (struct numbers){trace, evt_sorted_locations(trace),
                                memory_zeroed(trace->locations.count + 1, sizeof(struct short_text))};
    for (uint32_t i = 0, thread = 0; i < trace->locations.count; i++) {
        uint32_t location = numbers->sorted_locations[i];
        size_t earlier_tasks = numbers->task_of_rank.count;
        uint32_t task = map_number(&numbers->task_of_rank, trace->locations.items[location].rank);
        thread = task == earlier_tasks ? 1 : thread + 1;
        struct short_text *object = &numbers->objects[location];
        object->size = (uint8_t)snprintf(object->text, sizeof object->text, ":0:1:%" PRIu32 ":%" PRIu32 ":",
                                         task + 1, thread);
    }
    number_rows(numbers, collection->row_uses.items);
    numbers->function_events = memory_zeroed(trace->regions.count + 1, sizeof *numbers->function_events);
    for (size_t i = 0; i <= trace->regions.count; i++)
        numbers->function_events[i] =
            function_event(i ? numbers->rows[trace->row_of.items[i - 1]].function : 0);
    number_counters(numbers);
    numbers->communicators =
        order_positions(trace->communicators.count, by_size_and_name, trace->communicators.items);
}

void numbers_free(struct numbers *numbers)
{
    free(numbers->sorted_locations);
    free(numbers->objects);
    map_free(&numbers->task_of_rank);
    free(numbers->rows);
    free(numbers->function_events);
    free(numbers->counter_types);
    free(numbers->communicators);
}

struct task {
    uint32_t threads, node;
};

/* The tasks, the hosts that they ran on, and the threads of each host. */
struct machine {
    ARRAY(struct task) tasks;
    struct interner hosts;
    ARRAY(uint32_t) host_threads;
};

static struct machine machine_of(const struct numbers *numbers)
{
    struct machine machine = {0};
    for (size_t i = 0; i < numbers->trace->locations.count; i++) {
        const struct evt_location *location = &numbers->trace->locations.items[numbers->sorted_locations[i]];
        uint32_t number = map_get(&numbers->task_of_rank, location->rank);
        struct task *task = array_at(&machine.tasks, number);
        if (!task->threads++)
            task->node = interner_add(&machine.hosts, location->host, strlen(location->host));
        ++*array_at(&machine.host_threads, task->node);
    }
    return machine;
}

static void machine_free(struct machine *machine)
{
    array_free(&machine->tasks);
    interner_free(&machine->hosts);
    array_free(&machine->host_threads);
}

/* Members that the stream does not hold have no task, and are left out. */
static void write_communicators(struct output *output, const struct numbers *numbers)
{
    const struct evt_trace *trace = numbers->trace;
    struct order order = {0};
    for (uint32_t id = 0; id < trace->communicators.count; id++)
        order_add(&order, numbers->communicators[id], id);
    order_sort(&order);
    ARRAY(uint32_t) tasks = {0};
    for (size_t i = 0; i < order.count; i++) {
        const struct evt_communicator *communicator = &trace->communicators.items[order.items[i].index];
        tasks.count = 0;
        for (uint32_t member = 0; member < communicator->size; member++) {
            uint32_t task = map_get(&numbers->task_of_rank, communicator->members[member]);
            if (task != MAP_ABSENT)
                *array_push(&tasks) = task + 1;
        }
        output_printf(output, "c:1:%zu:%zu", i + 1, tasks.count);
        for (size_t member = 0; member < tasks.count; member++)
            output_printf(output, ":%" PRIu32, tasks.items[member]);
        output_char(output, '\n');
    }
    array_free(&tasks);
    array_free(&order);
}

void write_prv_header(struct output *output, const struct numbers *numbers, int64_t end_time)
{
    const char *epoch = evt_find_metadata(numbers->trace, EVT_NONE, EVT_KEY_EPOCH);
    time_t start = epoch ? strtoll(epoch, NULL, 10) / NANOSECONDS_PER_SECOND : 0;
    char date[NUMBER_TEXT_SIZE];
    strftime(date, sizeof date, "%d/%m/%Y at %H:%M", gmtime_r(&start, &(struct tm){0}));
    struct machine machine = machine_of(numbers);
    output_printf(output, PRV_MAGIC " (%s):%" PRId64 "_ns:%zu", date, end_time, machine.host_threads.count);
    for (size_t i = 0; i < machine.host_threads.count; i++)
        output_printf(output, "%c%" PRIu32, i ? ',' : '(', machine.host_threads.items[i]);
    output_printf(output, "):1:%zu", machine.tasks.count);
    for (size_t i = 0; i < machine.tasks.count; i++)
        output_printf(output, "%c%" PRIu32 ":%" PRIu32, i ? ',' : '(', machine.tasks.items[i].threads,
                      machine.tasks.items[i].node + 1);
    output_printf(output, "),%zu\n", numbers->trace->communicators.count);
    write_communicators(output, numbers);
    output_text(output, PARAVER_MARK);
    machine_free(&machine);
}

/* A label runs to the end of its line, so it must have no line end of its own. */
static void write_label(struct output *output, const char *label)
{
    text_write(output, label[strspn(label, " ")] ? label : "(unnamed)", TEXT_TERMINAL);
    output_char(output, '\n');
}

static void write_call_type(struct output *output, const struct numbers *numbers, int64_t type,
                            const char *label)
{
    struct order values = {0};
    for (uint32_t row = 0; row < numbers->trace->rows.count; row++) {
        const struct row_numbers *numbered = &numbers->rows[row];
        if (type == TYPE_USER_FUNCTION ? numbered->is_function
                                       : numbered->is_mpi && numbered->mpi_type == type)
            order_add(&values,
                      (uint64_t)(type == TYPE_USER_FUNCTION ? numbered->function : numbered->mpi_value), row);
    }
    order_sort(&values);
    if (values.count)
        output_printf(output, "\nEVENT_TYPE\n0 %" PRId64 " %s\nVALUES\n0 %s\n", type, label,
                      type == TYPE_USER_FUNCTION ? "End" : "Outside MPI");
    for (size_t i = 0; i < values.count; i++) {
        output_printf(output, "%" PRIu64 " ", values.items[i].key);
        write_label(output, numbers->trace->rows.items[values.items[i].index].name);
    }
    array_free(&values);
}

/* Paraver has no classes. This type has no events, and only tells our reader the class of each function. */
static void write_classes(struct output *output, const struct numbers *numbers)
{
    const struct evt_trace *trace = numbers->trace;
    struct order values = {0};
    for (uint32_t row = 0; row < trace->rows.count; row++)
        if (numbers->rows[row].is_function && trace->rows.items[row].category != EVT_CLASS_USER)
            order_add(&values, (uint64_t)numbers->rows[row].function, row);
    order_sort(&values);
    if (values.count)
        output_printf(output, "\nEVENT_TYPE\n0 %d " LABEL_OF_CLASSES "\nVALUES\n", TYPE_OF_CLASSES);
    for (size_t i = 0; i < values.count; i++)
        output_printf(output, "%" PRIu64 " %s\n", values.items[i].key,
                      evt_class_names[trace->rows.items[values.items[i].index].category]);
    array_free(&values);
}

static void write_counter_types(struct output *output, const struct numbers *numbers)
{
    struct order types = {0};
    for (uint32_t id = 0; id < numbers->trace->counters.count; id++)
        order_add(&types, (uint64_t)numbers->counter_types[id], id);
    order_sort(&types);
    for (size_t i = 0; i < types.count; i++) {
        const struct evt_counter *counter = &numbers->trace->counters.items[types.items[i].index];
        char *label = label_counter(counter);
        output_printf(output, "\nEVENT_TYPE\n7 %" PRIu64 " ", types.items[i].key);
        write_label(output, label);
        free(label);
    }
    array_free(&types);
}

void write_pcf_file(struct output *output, const struct numbers *numbers)
{
    output_text(output, PARAVER_MARK "\nDEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n"
                                     "DEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n\nSTATES\n");
    for (int state = 0; state < STATE_COUNT; state++)
        output_printf(output, "%d %s\n", state, extrae_states[state].label);
    output_printf(output, "\nEVENT_TYPE\n6 %d Application\nVALUES\n0 End\n1 Begin\n", TYPE_APPLICATION);
    output_printf(output, "\nEVENT_TYPE\n6 %d Tracing\nVALUES\n0 Disabled\n1 Enabled\n", TYPE_TRACING);
    output_printf(output,
                  "\nEVENT_TYPE\n1 %d Bytes sent in a collective\n1 %d Bytes received in a collective\n"
                  "1 %d Root of a collective\n1 %d Communicator of a collective\n",
                  TYPE_BYTES_SENT, TYPE_BYTES_RECEIVED, TYPE_IS_ROOT, TYPE_COMMUNICATOR);
    write_call_type(output, numbers, TYPE_MPI_POINT_TO_POINT, "MPI Point-to-point");
    write_call_type(output, numbers, TYPE_MPI_COLLECTIVE, "MPI Collective Comm");
    write_call_type(output, numbers, TYPE_MPI_OTHER, "MPI Other");
    write_call_type(output, numbers, TYPE_MPI_IO, "MPI I/O");
    write_call_type(output, numbers, TYPE_USER_FUNCTION, "User function");
    write_classes(output, numbers);
    write_counter_types(output, numbers);
}

/* Tasks are numbered without holes, so a thread's name says its rank. */
void write_row_file(struct output *output, const struct numbers *numbers)
{
    struct machine machine = machine_of(numbers);
    output_printf(output, "LEVEL NODE SIZE %zu\n", machine.hosts.keys.count);
    for (size_t i = 0; i < machine.hosts.keys.count; i++)
        write_label(output, machine.hosts.keys.items[i].bytes);
    machine_free(&machine);
    output_printf(output, "\nLEVEL THREAD SIZE %zu\n", numbers->trace->locations.count);
    for (size_t i = 0; i < numbers->trace->locations.count; i++) {
        const struct evt_location *location = &numbers->trace->locations.items[numbers->sorted_locations[i]];
        output_printf(output, "rank %" PRIu32 ".%" PRIu32, location->rank, location->thread);
        if (location->lane)
            output_printf(output, " lane %" PRIu32, location->lane);
        output_text(output, *location->name ? " " : "");
        text_write(output, location->name, TEXT_TERMINAL);
        output_char(output, '\n');
    }
}
