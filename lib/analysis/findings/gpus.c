/* The causes are tried from the most to the least specific. A slow loader also makes its rank a straggler and
 * the run host-bound, so each is credited only with what it still gains once those before it are removed. */
#include "analysis/findings/gpus.h"

#include "analysis/findings/blame.h"
#include "analysis/findings/parties.h"
#include "analysis/gpu/host_calls.h"
#include "analysis/waits/causes.h"
#include "analysis/waits/replay.h"
#include "base/order.h"

/* An operator takes up to about this long on the host, if it does nothing but launch a kernel. */
enum { MOST_DISPATCH_NS = 200000 };

enum gpu_cause {
    CAUSE_INPUT,
    CAUSE_STRAGGLER,
    CAUSE_COPIES,
    CAUSE_SYNC,
    CAUSE_HOST,
    CAUSE_NETWORK,
    CAUSE_COUNT
};

struct inquiry {
    struct wait_graph *graph;
    struct findings *findings;
    struct blame blames[CAUSE_COUNT];
    uint8_t *cause_of;           /* by activity: the cause that its time goes to, or CAUSE_COUNT */
    ARRAY(struct evt_span) busy; /* by rank: the time from its first launch to the end of its last job */
    int64_t *batches;            /* by location: how often it loaded input */
    int64_t *longest;          /* by activity: the longest stretch for which it kept a host from launching */
    int64_t *head_starts;      /* by location; NULL unless a straggler was late from the start */
    int64_t waiting, meetings; /* the time that collective kernels waited, and their number */
    int64_t unpaired;          /* the time in communication kernels whose partners are not known */
    struct parties parties;
    struct activity_groups groups;
    struct map excess_of; /* an index into `excesses`, by party and group */
    ARRAY(struct excess) excesses;
    /* Sets of causes: those removed in the current replay, and those that have a finding. */
    unsigned tried, reported;
    int64_t reported_gain; /* the gain of removing all the reported causes together */
};

/* A straggler spends `total` in some code, and `time` of that is more than the others spend. */
struct excess {
    int64_t time, total;
};

static enum gpu_cause cause_of_activity(const struct wait_graph *graph, const struct run_activity *activity)
{
    if (activity->key.region == EVT_NONE)
        return activity->kind == KIND_WORK ? CAUSE_HOST : CAUSE_COUNT;
    const struct evt_region *region = &graph->trace->regions.items[activity->key.region];
    if (region->category == EVT_CLASS_COPY)
        return strstr(region->name, "HtoD") || strstr(region->name, "DtoH") || strstr(region->name, "Host") ||
                       strstr(region->name, "H2D") || strstr(region->name, "D2H")
                   ? CAUSE_COPIES
                   : CAUSE_COUNT;
    if (region->category == EVT_CLASS_GPU_COMMUNICATION)
        return CAUSE_NETWORK;
    if (region->category == EVT_CLASS_GPU_KERNEL || activity->kind != KIND_WORK)
        return CAUSE_COUNT;
    return call_loads_input(region->name) ? CAUSE_INPUT : CAUSE_HOST;
}

/* Whether the gap before an operation is the work of a thread that only drives a GPU. Setting up before the
 * first launch is not, and an MPI rank's own computation is not either. */
static bool holds_gpu_up(const struct inquiry *inquiry, const struct operation *operation)
{
    const struct strand *strand = &inquiry->graph->strands.items[operation->location];
    uint32_t rank = graph_rank(inquiry->graph, operation->location);
    return !graph_is_stream(inquiry->graph, operation->location) && !strand->is_bystander &&
           !strand->uses_mpi && rank < inquiry->busy.count &&
           operation->start > inquiry->busy.items[rank].start &&
           operation->start <= inquiry->busy.items[rank].end;
}

static void find_busy_spans(struct inquiry *inquiry)
{
    const struct wait_graph *graph = inquiry->graph;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (!graph_is_stream(graph, location) || !strand->has_gpu_work)
            continue;
        struct evt_span *busy = array_at(&inquiry->busy, graph_rank(graph, location));
        bool is_first = busy->start == busy->end;
        busy->start = is_first ? strand->span.start : min_i64(busy->start, strand->span.start);
        busy->end = is_first ? strand->span.end : max_i64(busy->end, strand->span.end);
    }
}

/* Returns the activity that a call into the runtime serves, such as Tensor.item for its
 * cudaStreamSynchronize. */
static uint32_t caller_of(const struct wait_graph *graph, uint32_t node)
{
    const struct tree_node *nodes = graph->tree.nodes.items;
    const struct evt_region *regions = graph->trace->regions.items;
    while (node >= TREE_ROOTS && nodes[node].parent >= TREE_ROOTS &&
           (regions[nodes[node].region].category == EVT_CLASS_GPU_API ||
            operator_awaits_gpu(regions[nodes[nodes[node].parent].region].name)))
        node = nodes[node].parent;
    return graph->activities.of_node.items[node];
}

static void blame_operation(struct inquiry *inquiry, const struct operation *operation)
{
    struct wait_graph *graph = inquiry->graph;
    if (graph_is_stream(graph, operation->location) && operation->flags & OPERATION_MEETS) {
        blame_add(&inquiry->blames[CAUSE_NETWORK], operation->location, graph_activity(graph, operation),
                  operation->end - operation->until);
        inquiry->waiting += operation->until - operation->start;
        inquiry->meetings++;
    } else if (!graph_is_stream(graph, operation->location) && operation->pattern == WAIT_IDLE &&
               operation->cause &&
               graph_is_stream(graph, graph_operation(graph, operation->cause).location)) {
        blame_add(&inquiry->blames[CAUSE_SYNC], operation->location, caller_of(graph, operation->node),
                  operation->until - operation->start);
    }
}

static struct excess *excess_at(const struct inquiry *inquiry, uint32_t location, uint32_t activity)
{
    if (!inquiry->excesses.count || inquiry->graph->strands.items[location].is_bystander)
        return NULL;
    uint32_t index = map_get(&inquiry->excess_of,
                             map_pair(inquiry->parties.of[location], inquiry->groups.of.items[activity]));
    return index == MAP_ABSENT ? NULL : &inquiry->excesses.items[index];
}

static void blame_gap(struct inquiry *inquiry, const struct operation *operation, int64_t length)
{
    struct wait_graph *graph = inquiry->graph;
    bool is_host = holds_gpu_up(inquiry, operation);
    for (struct gap gap = gap_before(operation, length); gap_next(graph, &gap);) {
        enum gpu_cause cause = inquiry->cause_of[gap.activity];
        if (cause != CAUSE_COUNT && (cause != CAUSE_HOST || is_host))
            blame_add(&inquiry->blames[cause], operation->location, gap.activity, gap.time);
        if (cause == CAUSE_HOST && is_host)
            inquiry->longest[gap.activity] = max_i64(inquiry->longest[gap.activity], gap.time);
        inquiry->unpaired += cause == CAUSE_NETWORK ? gap.time : 0;
        inquiry->batches[operation->location] += cause == CAUSE_INPUT;
    }
}

static void total_gap(struct inquiry *inquiry, const struct operation *operation, int64_t length)
{
    for (struct gap gap = gap_before(operation, length); gap_next(inquiry->graph, &gap);) {
        struct excess *excess = excess_at(inquiry, operation->location, gap.activity);
        if (excess)
            excess->total += gap.time;
    }
}

/* Shows `visit` each operation and the length of the gap before it. */
static void walk(struct inquiry *inquiry, void (*visit)(struct inquiry *, const struct operation *, int64_t))
{
    struct wait_graph *graph = inquiry->graph;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        for (struct strand_cursor at = strand_cursor_from(graph, strand->is_bystander ? 0 : strand->first);
             strand_cursor_next(graph, &at);)
            visit(inquiry, &at.operation, at.gap_length);
    }
}

static void blame_both(struct inquiry *inquiry, const struct operation *operation, int64_t length)
{
    blame_gap(inquiry, operation, length);
    blame_operation(inquiry, operation);
}

/* A cause of waiting names a group of activities. Its blame goes to the first activity of that group. */
static uint32_t activity_of_group(const struct inquiry *inquiry, uint32_t group)
{
    uint32_t activity = 0;
    while (inquiry->groups.of.items[activity] != group)
        activity++;
    return activity;
}

static void add_excess(struct inquiry *inquiry, uint32_t party, uint32_t group, int64_t time)
{
    uint32_t index = map_number(&inquiry->excess_of, map_pair(party, group));
    struct excess *excess = array_at(&inquiry->excesses, index);
    excess->time = max_i64(excess->time, time);
}

/* A straggler has caused at least two fifths as much waiting as the worst. Where most parties have, none
 * stands out. Each moment of its excess keeps the other members of a collective waiting. */
static void choose_stragglers(struct inquiry *inquiry, const struct wait_causes *causes)
{
    ARRAY(int64_t) caused = {0};
    int64_t most = 0;
    size_t stragglers = 0;
    for (size_t i = 0; i < causes->list.count; i++) {
        const struct wait_cause *cause = &causes->list.items[i];
        most = max_i64(most, *array_at(&caused, cause->party) += cause->direct + cause->indirect);
    }
    for (size_t party = 0; party < caused.count; party++)
        stragglers += 5 * caused.items[party] >= 2 * most;
    int64_t others =
        max_i64(inquiry->meetings / max_i64((int64_t)inquiry->graph->quality.instances, 1) - 1, 1);
    for (size_t i = 0;
         i < causes->list.count && 2 * stragglers <= max_size(inquiry->parties.members.count, 2); i++) {
        const struct wait_cause *cause = &causes->list.items[i];
        uint32_t activity = activity_of_group(inquiry, cause->group);
        if (5 * caused.items[cause->party] < 2 * most ||
            (inquiry->cause_of[activity] == CAUSE_INPUT && inquiry->graph->quality.gpu_launches))
            continue;
        add_excess(inquiry, cause->party, cause->group, cause->direct / others);
        /* The excess may lie on a thread that drives the rank's other GPUs as well. */
        uint32_t shared = inquiry->parties.of_rank.items[cause->rank];
        if (!inquiry->parties.is_gpu[shared])
            add_excess(inquiry, shared, cause->group, cause->direct / others);
        blame_add(&inquiry->blames[CAUSE_STRAGGLER], cause->party, activity, cause->direct + cause->indirect);
    }
    array_free(&caused);
}

/* Lets each party begin no later than the median one. Moving only the last would gain little, as the next
 * would take its place. */
static void give_head_starts(struct inquiry *inquiry)
{
    const struct wait_graph *graph = inquiry->graph;
    const struct parties *parties = &inquiry->parties;
    ARRAY(int64_t) starts = {0};
    for (size_t i = 0; i < parties->members.count; i++)
        *array_push(&starts) = parties->starts[parties->members.items[i]];
    array_sort(&starts, compare_i64);
    inquiry->head_starts = memory_zeroed(graph->strands.count, sizeof(int64_t));
    for (uint32_t location = 0; starts.count && location < graph->strands.count; location++) {
        int64_t start = parties->starts[parties->of[location]];
        if (start < EVT_TIME_LIMIT)
            inquiry->head_starts[location] = max_i64(start - starts.items[(starts.count - 1) / 2], 0);
    }
    array_free(&starts);
}

static bool find_stragglers(struct inquiry *inquiry, struct fault *fault)
{
    if (!findings_would_take(inquiry->findings, inquiry->waiting))
        return true;
    parties_find(&inquiry->parties, inquiry->graph);
    struct wait_causes causes = {.party_of = inquiry->parties.of};
    activities_group(&inquiry->graph->activities, inquiry->graph->trace, false, &inquiry->groups);
    bool done = causes_find(inquiry->graph, &inquiry->groups, &causes, fault);
    if (done) {
        choose_stragglers(inquiry, &causes);
        walk(inquiry, total_gap);
        if (findings_would_take(inquiry->findings,
                                inquiry->blames[CAUSE_STRAGGLER].by_activity[ACTIVITY_BEFORE_RECORDING]))
            give_head_starts(inquiry);
    }
    causes_free(&causes);
    return done;
}

static bool is_tried(const struct inquiry *inquiry, enum gpu_cause cause)
{
    return inquiry->tried >> cause & 1;
}

/* Removes the causes that depend on where an activity runs. The other causes are removed through the factors
 * of their activities. */
static int64_t shorten_gap(void *context, const struct operation *operation, int64_t length)
{
    const struct inquiry *inquiry = context;
    struct wait_graph *graph = inquiry->graph;
    bool drops_host = is_tried(inquiry, CAUSE_HOST) && holds_gpu_up(inquiry, operation);
    for (struct gap gap = gap_before(operation, length); gap_next(graph, &gap);) {
        const struct excess *excess =
            is_tried(inquiry, CAUSE_STRAGGLER) ? excess_at(inquiry, operation->location, gap.activity) : NULL;
        if (drops_host && inquiry->cause_of[gap.activity] == CAUSE_HOST)
            length -= gap.time;
        else if (excess && excess->total)
            length -= (int64_t)((int128)gap.time * min_i64(excess->time, excess->total) / excess->total);
    }
    return length;
}

static bool gain_without(struct inquiry *inquiry, unsigned causes, int64_t *gain, struct fault *fault)
{
    inquiry->tried = causes;
    size_t count = inquiry->graph->activities.list.count;
    double *factors = memory_zeroed(count, sizeof *factors);
    for (size_t i = 0; i < count; i++)
        factors[i] = inquiry->cause_of[i] == CAUSE_HOST || !is_tried(inquiry, inquiry->cause_of[i]);
    struct scenario scenario = {.factors = factors,
                                .gap = shorten_gap,
                                .context = inquiry,
                                .head_starts =
                                    is_tried(inquiry, CAUSE_STRAGGLER) ? inquiry->head_starts : NULL,
                                .lifted = is_tried(inquiry, CAUSE_SYNC) ? 1U << NEED_GPU : 0};
    bool done = replay(inquiry->graph, &scenario, gain, fault);
    free(factors);
    return done;
}

static void tell_input(struct inquiry *inquiry, struct accusation *to)
{
    const struct blame *blame = &inquiry->blames[CAUSE_INPUT];
    int64_t batches = 1;
    for (uint32_t location = 0; location < inquiry->graph->strands.count; location++)
        if (blame->by_location[location] == to->most)
            batches = max_i64(batches, inquiry->batches[location]);
    size_t others = inquiry->meetings ? inquiry->graph->leaders.count - to->finding.ranks.count : 0;
    char *victims = others ? memory_printf(" and %zu other rank%s", others, others > 1 ? "s" : "") : NULL;
    accusation_file(to, inquiry->findings,
                    "%s wait%s %s%s a batch for input, %s, which holds up the GPU%s. Load batches ahead, as "
                    "with more workers in a DataLoader.",
                    to->capital_ranks.text, to->verb_ending, *to->verb_ending ? "" : "up to ",
                    text_duration((double)to->most / (double)batches).text, to->place,
                    victims ? victims : "");
    free(victims);
}

static void tell_straggler(struct inquiry *inquiry, struct accusation *to)
{
    struct culprits culprits =
        parties_name_culprits(&inquiry->parties, &inquiry->blames[CAUSE_STRAGGLER], to);
    const char *who = culprits.are_gpus ? culprits.gpus : to->capital_ranks.text;
    const char *reach = culprits.count == 1 ? "reaches" : "reach", *ending = culprits.count == 1 ? "s" : "";
    if (to->activity != ACTIVITY_BEFORE_RECORDING || !inquiry->head_starts) {
        accusation_file(to, inquiry->findings,
                        "%s %s the GPUs' collectives late and hold%s up the others, after taking longer "
                        "than they do %s.",
                        who, reach, ending, to->place);
        return;
    }
    int64_t delay = 0;
    for (uint32_t location = 0; location < inquiry->graph->strands.count; location++)
        if (inquiry->blames[CAUSE_STRAGGLER].by_location[location])
            delay = max_i64(delay, inquiry->head_starts[location]);
    const char *noun = culprits.are_gpus ? "GPU" : "rank";
    accusation_file(
        to, inquiry->findings,
        "%s %s the GPUs' collectives late and hold%s up the others, after starting %s%s later than "
        "the median %s. The reason lies before the recording, and may be the profiler's own start: "
        "record more steps to see whether it recurs. The gain is that of no %s starting later than "
        "the median one.",
        who, reach, ending, *ending ? "" : "up to ", text_duration((double)delay).text, noun, noun);
}

/* Whether the host's time is spread thinly over its launches. */
static bool is_spread_thinly(const struct inquiry *inquiry, const struct accusation *to)
{
    const struct blame *blame = &inquiry->blames[CAUSE_HOST];
    const struct run_activity *list = inquiry->graph->activities.list.items;
    int64_t time = 0;
    for (size_t i = 0; i < inquiry->graph->activities.list.count; i++)
        time += list[i].name == list[to->activity].name ? blame->by_activity[i] : 0;
    int64_t per_launch = blame_total(blame) / (int64_t)inquiry->graph->quality.gpu_launches;
    return per_launch <= (2 * time >= blame_total(blame) ? GPU_HANDOVER_NS : MOST_DISPATCH_NS);
}

static void tell_host(struct inquiry *inquiry, struct accusation *to)
{
    uint32_t region = inquiry->graph->activities.list.items[to->activity].key.region;
    int64_t longest = inquiry->longest[to->activity];
    bool is_launch = region != EVT_NONE && call_launches(&inquiry->graph->trace->regions.items[region]);
    if (is_launch && longest > MOST_DISPATCH_NS && 2 * longest >= to->most) {
        accusation_file(
            to, inquiry->findings,
            "The GPU waits while the host of %s works %s, of which one call takes %s. A kernel's first "
            "launch may load or compile it, so record after a warm-up. The gain is that of the host's "
            "work taking no time.",
            to->ranks.text, to->place, text_duration((double)longest).text);
        return;
    }
    if (!is_launch && !is_spread_thinly(inquiry, to)) {
        accusation_file(to, inquiry->findings,
                        "The GPU waits while the host of %s works %s. The gain is that of the host's work "
                        "taking no time.",
                        to->ranks.text, to->place);
        return;
    }
    to->finding.kind = "launch-bound";
    int64_t launches = (int64_t)inquiry->graph->quality.gpu_launches;
    accusation_file(
        to, inquiry->findings,
        "The host of %s cannot launch work as fast as the GPU runs it: it takes %s for each of %s kernels "
        "and copies, %s. Fuse them, or replay them as a graph. The gain is that of the host's work taking no "
        "time.",
        to->ranks.text,
        text_duration((double)blame_total(&inquiry->blames[CAUSE_HOST]) / (double)launches).text,
        text_count(launches).text, to->place);
}

static bool is_mostly_unpaired(const struct inquiry *inquiry)
{
    return 2 * inquiry->unpaired > blame_total(&inquiry->blames[CAUSE_NETWORK]);
}

static void tell(struct inquiry *inquiry, enum gpu_cause cause, int64_t gain)
{
    static const struct {
        const char *kind, *command;
    } about[CAUSE_COUNT] = {
        [CAUSE_INPUT] = {"input", "evt-metrics --view gpu-idle --by device"},
        [CAUSE_STRAGGLER] = {"straggler", "evt-waits --view causes"},
        [CAUSE_COPIES] = {"gpu-copies", "evt-metrics --view gpu --group kernel --sort copy_ns"},
        [CAUSE_SYNC] = {"gpu-sync", "evt-metrics --view gpu-idle"},
        [CAUSE_HOST] = {"host-bound", "evt-metrics --view gpu-idle"},
        [CAUSE_NETWORK] = {"transfer", "evt-comm --view collectives"},
    };
    struct accusation to = blame_accuse(&inquiry->blames[cause]);
    to.finding.kind = about[cause].kind;
    to.finding.gain = gain;
    to.finding.command.before = about[cause].command;
    struct findings *findings = inquiry->findings;
    struct number_text most = text_duration((double)to.most);
    const char *bound = *to.verb_ending ? "" : "up to ";
    if (cause == CAUSE_INPUT)
        tell_input(inquiry, &to);
    else if (cause == CAUSE_HOST)
        tell_host(inquiry, &to);
    else if (cause == CAUSE_STRAGGLER)
        tell_straggler(inquiry, &to);
    else if (cause == CAUSE_COPIES)
        accusation_file(
            &to, findings,
            "Copies between host and GPU take %s%s on %s, %s. The gain is that of their taking no time. "
            "Keep data on the GPU, or copy it beside the kernels, from pinned memory.",
            bound, most.text, to.ranks.text, to.place);
    else if (cause == CAUSE_SYNC)
        accusation_file(&to, findings,
                        "The host of %s waits %s%s for the GPU, %s, and cannot launch ahead, so the GPU then "
                        "runs dry. Keep "
                        "results on the GPU, or fetch them less often.",
                        to.ranks.text, bound, most.text, to.place);
    else
        accusation_file(&to, findings,
                        "Communication kernels take %s%s on %s, %s. %s The gain is that of hiding them under "
                        "computation.",
                        bound, most.text, to.ranks.text, to.place,
                        is_mostly_unpaired(inquiry)
                            ? "Their partners are not known, so this may be waiting for a slower GPU."
                            : "Their waiting for other ranks is not counted.");
}

/* Removing a straggler may gain nothing, as when other ranks are nearly as late. */
static void mention_straggler(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->findings->list.count; i++) {
        const struct run_finding *told = &inquiry->findings->list.items[i];
        if (told->standing == STANDING_LOSS && told->ranks.count < inquiry->graph->leaders.count)
            return;
    }
    inquiry->findings->is_inefficient = true;
    struct accusation to = blame_accuse(&inquiry->blames[CAUSE_STRAGGLER]);
    to.finding.standing = STANDING_CONTEXT;
    to.finding.kind = "straggler";
    struct culprits culprits =
        parties_name_culprits(&inquiry->parties, &inquiry->blames[CAUSE_STRAGGLER], &to);
    to.finding.command.before =
        culprits.are_gpus ? "evt-waits --view causes" : "evt-waits --view causes --by rank";
    accusation_file(&to, inquiry->findings, "The GPUs wait %s in all in collectives, most of it for %s.",
                    text_duration((double)inquiry->waiting).text,
                    culprits.are_gpus ? culprits.gpus : to.ranks.text);
}

static bool try_cause(struct inquiry *inquiry, enum gpu_cause cause, struct fault *fault)
{
    int64_t alone = 0, together = 0;
    if (findings_would_take(inquiry->findings, blame_total(&inquiry->blames[cause])) &&
        !gain_without(inquiry, 1U << cause, &alone, fault))
        return false;
    if (findings_would_take(inquiry->findings, alone) &&
        !gain_without(inquiry, inquiry->reported | 1U << cause, &together, fault))
        return false;
    int64_t gain = min_i64(alone, together - inquiry->reported_gain);
    if (findings_would_take(inquiry->findings, gain)) {
        tell(inquiry, cause, gain);
        inquiry->reported |= 1U << cause;
        inquiry->reported_gain = together;
    } else if (cause == CAUSE_STRAGGLER &&
               findings_would_take(inquiry->findings, blame_total(&inquiry->blames[cause]))) {
        mention_straggler(inquiry);
    }
    return true;
}

static void inquiry_free(struct inquiry *inquiry)
{
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        blame_free(&inquiry->blames[cause]);
    free(inquiry->cause_of);
    free(inquiry->batches);
    free(inquiry->longest);
    free(inquiry->head_starts);
    array_free(&inquiry->busy);
    parties_free(&inquiry->parties);
    activity_groups_free(&inquiry->groups);
    map_free(&inquiry->excess_of);
    array_free(&inquiry->excesses);
}

/* Without launches, nothing says what the hosts have to do with the GPUs' work. */
static bool can_be_tried(const struct wait_graph *graph, enum gpu_cause cause)
{
    return graph->quality.gpu_launches || cause == CAUSE_STRAGGLER || cause == CAUSE_NETWORK;
}

bool gpu_losses_find(struct wait_graph *graph, struct findings *findings, struct fault *fault)
{
    if (!graph->quality.gpu_launches && !parties_have_meetings(graph))
        return true;
    struct inquiry inquiry = {graph, findings, .cause_of = memory_zeroed(graph->activities.list.count, 1),
                              .longest = memory_zeroed(graph->activities.list.count, sizeof(int64_t)),
                              .batches = memory_zeroed(graph->strands.count, sizeof(int64_t))};
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        inquiry.blames[cause] = blame_new(graph);
    for (size_t i = 0; i < graph->activities.list.count; i++)
        inquiry.cause_of[i] = (uint8_t)cause_of_activity(graph, &graph->activities.list.items[i]);
    find_busy_spans(&inquiry);
    walk(&inquiry, blame_both);
    if (findings_would_take(findings, inquiry.unpaired))
        findings->can_judge = false;
    bool done = find_stragglers(&inquiry, fault);
    for (enum gpu_cause cause = 0; done && cause < CAUSE_COUNT; cause++)
        done = !can_be_tried(graph, cause) || try_cause(&inquiry, cause, fault);
    inquiry_free(&inquiry);
    return done && graph_ok(graph, fault);
}
