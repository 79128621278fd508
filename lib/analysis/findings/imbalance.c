/* Finds imbalance. Each step is put down to one class of work, and a finding tells what balancing the steps
 * of its class would gain. The surplus of a step is the most work of any rank less the mean. */
#include "analysis/findings/workload.h"
#include "base/order.h"

/* At most this many classes get a finding of their own. All others share one. */
enum { MOST_CLASSES = 3 };

/* A class can be a step's culprit if it has at least a fifth of the excess of the class that has most. It can
 * have a finding of its own if it accounts for a fifth of the surplus in its steps. */
enum { CANDIDATE_PARTS = 5 };

struct balancing {
    struct workload *workload;
    int64_t *surplus; /* by class: the surplus of the steps that are put down to it */
    int64_t *own;     /* by class: the part of that which is its own excess */
    uint8_t *finding; /* by class: the number of its finding */
    uint8_t current;
};

static int compare_classes(const void *context, uint32_t left, uint32_t right)
{
    const struct workload *workload = context;
    const struct run_activity *list = workload->graph->activities.list.items;
    struct run_activity a = list[workload->examples.items[left]], b = list[workload->examples.items[right]];
    a.key.before = b.key.before = EVT_NONE;
    return activity_compare(workload->graph->trace, &a, &b);
}

static int64_t surplus_of(const struct workload *workload, const struct step_load *load)
{
    return load->most - workload_mean(workload, load);
}

static void spread_surplus(struct workload *workload, int64_t *by_class)
{
    const struct time_ledger *excess = &workload->excess;
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        struct step_load load = *workload_step(workload, step);
        double rate = (double)surplus_of(workload, &load) /
                      (double)max_i64(workload_weigh(workload, load.heaviest, step), 1);
        for (size_t i = 0; i < excess->used.count; i++)
            by_class[excess->used.items[i]] +=
                (int64_t)(rate * (double)excess->time.items[excess->used.items[i]]);
        /* Most steps of a finely divided run have only one class, and need not be weighed again. */
        ((struct step_load *)paged_change(&workload->loads, step))->culprit =
            excess->used.count == 1 ? excess->used.items[0] : EVT_NONE;
    }
}

/* Chooses among the candidates of the step that was weighed last. It takes the one that matters most in the
 * whole run, so that noise does not split a cause. */
static uint32_t choose_culprit(const struct workload *workload, const int64_t *by_class)
{
    const struct time_ledger *excess = &workload->excess;
    int64_t most = 1;
    for (size_t i = 0; i < excess->used.count; i++)
        most = max_i64(most, excess->time.items[excess->used.items[i]]);
    uint32_t culprit = EVT_NONE;
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t class = excess->used.items[i];
        if (excess->time.items[class] <= (most - 1) / CANDIDATE_PARTS)
            continue;
        if (culprit == EVT_NONE || by_class[class] > by_class[culprit] ||
            (by_class[class] == by_class[culprit] && compare_classes(workload, class, culprit) < 0))
            culprit = class;
    }
    return culprit;
}

static uint32_t root_of(uint32_t *parents, uint32_t class)
{
    while (parents[class] != class)
        class = parents[class] = parents[parents[class]];
    return class;
}

/* Unites a class with the first one that had this key. */
static void unite_by_key(const struct workload *workload, uint32_t *parents, struct map *firsts, uint64_t key,
                         uint32_t class)
{
    uint32_t first = map_get(firsts, key);
    if (first == MAP_ABSENT)
        map_put(firsts, key, first = class);
    uint32_t a = root_of(parents, class), b = root_of(parents, first);
    if (a != b && compare_classes(workload, a, b) < 0)
        parents[b] = a;
    else
        parents[a] = b;
}

/* In how many steps a class is the culprit, and how often it then burdens the same member as the time before.
 */
struct habit {
    uint32_t steps, repeats, member;
    uint32_t worst_member; /* the heaviest member in the class's step with the largest surplus */
    int64_t worst_surplus;
};

/* Returns the habit of each class. The caller frees them. */
static struct habit *find_habits(struct workload *workload)
{
    struct habit *habits = memory_zeroed(workload->examples.count, sizeof *habits);
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        const struct step_load *load = workload_step(workload, step);
        if (load->culprit == EVT_NONE)
            continue;
        struct habit *habit = &habits[load->culprit];
        habit->repeats += habit->steps++ && habit->member == load->heaviest;
        habit->member = load->heaviest;
        if (surplus_of(workload, load) > habit->worst_surplus) {
            habit->worst_surplus = surplus_of(workload, load);
            habit->worst_member = load->heaviest;
        }
    }
    return habits;
}

/* The work at the end of a loop leads to another call after the last round. So a class that is a culprit only
 * once is one cause with those that begin at the same call and burden the same member. */
static void unite_last_rounds(const struct workload *workload, const struct habit *habits, uint32_t *parents)
{
    const struct activities *activities = &workload->graph->activities;
    struct map beginnings = {0}, singles = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < activities->list.count; i++) {
            const struct run_activity *activity = &activities->list.items[i];
            uint32_t class = workload->class_of[i];
            if (class == EVT_NONE || !habits[class].steps || !activity->needs_bounds)
                continue;
            uint32_t beginning = map_number(&beginnings, map_pair(activity->name, activity->key.before));
            uint64_t key = map_pair(beginning, habits[class].worst_member);
            if (pass ? map_get(&singles, key) != MAP_ABSENT : habits[class].steps == 1)
                unite_by_key(workload, parents, &singles, key, class);
        }
    }
    map_free(&beginnings);
    map_free(&singles);
}

/* The same code may lead to different calls on different ranks, as at the edges of a grid. So classes of one
 * name that are the culprits of like steps are one cause. So are those that keep to no rank, whatever their
 * names. Gives each class its parent, for the caller to free. */
static uint32_t *unite_classes(struct workload *workload)
{
    uint32_t *parents = memory_zeroed(workload->examples.count, sizeof *parents);
    for (uint32_t class = 0; class < workload->examples.count; class ++)
        parents[class] = class;
    struct habit *habits = find_habits(workload);
    struct map culprits = {0};
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        uint32_t class = workload_step(workload, step)->culprit;
        if (class == EVT_NONE)
            continue;
        uint32_t name = workload->graph->activities.list.items[workload->examples.items[class]].name;
        uint32_t kind = workload_step_kind(workload, step);
        unite_by_key(workload, parents, &culprits, map_pair(kind, name), class);
        if (3 * (uint64_t)habits[class].repeats < habits[class].steps)
            unite_by_key(workload, parents, &culprits, map_pair(kind, EVT_NONE), class);
    }
    unite_last_rounds(workload, habits, parents);
    map_free(&culprits);
    free(habits);
    return parents;
}

static void assign_steps(struct balancing *balancing)
{
    struct workload *workload = balancing->workload;
    int64_t *in_whole_run = memory_zeroed(workload->examples.count, sizeof *in_whole_run);
    spread_surplus(workload, in_whole_run);
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        struct step_load load = *workload_step(workload, step);
        double share = 1;
        if (load.culprit == EVT_NONE) {
            int64_t all_excess = workload_weigh(workload, load.heaviest, step);
            load.culprit = choose_culprit(workload, in_whole_run);
            if (load.culprit == EVT_NONE)
                continue;
            share = (double)workload->excess.time.items[load.culprit] / (double)max_i64(all_excess, 1);
            ((struct step_load *)paged_change(&workload->loads, step))->culprit = load.culprit;
        }
        balancing->own[load.culprit] += (int64_t)(share * (double)surplus_of(workload, &load));
    }
    free(in_whole_run);
    uint32_t *parents = unite_classes(workload);
    for (uint32_t class = 0; class < workload->examples.count; class ++)
        if (root_of(parents, class) != class)
            balancing->own[root_of(parents, class)] += balancing->own[class];
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        struct step_load *load = paged_change(&workload->loads, step);
        if (load->culprit == EVT_NONE)
            continue;
        load->culprit = root_of(parents, load->culprit);
        balancing->surplus[load->culprit] += surplus_of(workload, load);
    }
    free(parents);
}

/* Numbers the findings, and gives the surplus of each. */
static void choose_findings(struct balancing *balancing, const struct findings *findings, int64_t *surpluses)
{
    struct order order = {0};
    for (uint32_t class = 0; class < balancing->workload->examples.count; class ++)
        if (balancing->surplus[class])
            order_add(&order, order_falling(balancing->surplus[class]), class);
    order_sort(&order);
    order_break_ties(&order, compare_classes, balancing->workload);
    memset(balancing->finding, MOST_CLASSES, balancing->workload->examples.count);
    for (size_t i = 0; i < order.count; i++) {
        uint32_t class = order.items[i].index;
        if (i < MOST_CLASSES && balancing->own[class] >= balancing->surplus[class] / CANDIDATE_PARTS &&
            findings_would_take(findings, balancing->surplus[class]))
            balancing->finding[class] = (uint8_t)i;
        surpluses[balancing->finding[class]] += balancing->surplus[class];
    }
    array_free(&order);
}

static bool is_current(const struct balancing *balancing, const struct step_load *load)
{
    return load->culprit != EVT_NONE && balancing->finding[load->culprit] == balancing->current;
}

static int64_t balanced_work(void *context, size_t member, uint32_t step, int64_t work)
{
    const struct balancing *balancing = context;
    struct workload *workload = balancing->workload;
    const struct step_load *load = workload_step(workload, step);
    if (!is_current(balancing, load))
        return work;
    return work - workload_at_usual_speed(workload, member, load, work) + workload_mean(workload, load);
}

/* How uneven the steps of one finding are. */
struct unevenness {
    int64_t steps, most, mean; /* the times are summed over the steps */
    int64_t most_of_one;       /* the most that a single rank works in them */
    bool is_steady;            /* the same ranks have more work in most of the steps */
};

static struct unevenness blame_steps(const struct balancing *balancing, struct blame *blame)
{
    struct workload *workload = balancing->workload;
    struct steps *steps = &workload->steps;
    struct unevenness all = {0};
    for (uint32_t step = 0; step < steps->count; step++) {
        struct step_load load = *workload_step(workload, step);
        if (!is_current(balancing, &load))
            continue;
        all = (struct unevenness){all.steps + 1, all.most + load.most,
                                  all.mean + workload_mean(workload, &load)};
        workload_blame(workload, load.heaviest, step, surplus_of(workload, &load), blame);
    }
    int64_t *net = memory_zeroed(steps->members.count, sizeof *net);
    for (size_t member = 0; member < steps->members.count; member++) {
        for (uint32_t step = 0; step < steps->count; step++) {
            const struct step_load *load = workload_step(workload, step);
            if (!is_current(balancing, load))
                continue;
            int64_t above =
                workload_at_usual_speed(workload, member, load, steps_stint(steps, member, step).work) -
                workload_mean(workload, load);
            net[member] += above;
            blame->by_location[steps->members.items[member]] += max_i64(above, 0);
        }
        all.most_of_one = max_i64(all.most_of_one, all.mean + net[member]);
        all.is_steady |= 2 * net[member] >= all.most - all.mean;
    }
    for (size_t member = 0; all.is_steady && member < steps->members.count; member++)
        blame->by_location[steps->members.items[member]] = max_i64(net[member], 0);
    free(net);
    return all;
}

/* Points the finding to the step in which its first culprit has most above the mean. */
static void find_worst_moment(const struct balancing *balancing, struct run_finding *finding)
{
    struct workload *workload = balancing->workload;
    struct wait_graph *graph = workload->graph;
    size_t member = 0;
    while (graph_rank(graph, workload->steps.members.items[member]) != finding->ranks.items[0])
        member++;
    int64_t most = 0;
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        struct stint stint = steps_stint(&workload->steps, member, step);
        const struct step_load *load = workload_step(workload, step);
        if (is_current(balancing, load) && stint.first && stint.work - workload_mean(workload, load) > most) {
            most = stint.work - workload_mean(workload, load);
            finding->has_moment = true;
            finding->moment = graph_gap_start(graph, stint.first);
        }
    }
}

static void tell(const struct balancing *balancing, int64_t gain, struct findings *findings)
{
    struct blame blame = blame_new(balancing->workload->graph);
    struct unevenness all = blame_steps(balancing, &blame);
    struct accusation to = blame_accuse(&blame);
    blame_free(&blame);
    double ranks = (double)balancing->workload->steps.members.count;
    double most = (double)all.most, mean = (double)all.mean;
    bool works_alone = (mean * ranks - most) / (ranks - 1) < 0.05 * most;
    if (to.finding.ranks.count)
        find_worst_moment(balancing, &to.finding);
    to.finding.gain = gain;
    to.finding.kind = all.is_steady ? "imbalance" : works_alone ? "serialisation" : "moving-imbalance";
    to.finding.command.before = "evt-waits --view causes --group site";
    if (all.is_steady)
        accusation_file(&to, findings,
                        "%s do%s more work than the others, %s: %s%s against a mean of %s, over %s step%s.",
                        to.capital_ranks.text, *to.verb_ending ? "es" : "", to.place,
                        *to.verb_ending ? "" : "up to ", text_duration((double)all.most_of_one).text,
                        text_duration(mean).text, text_count(all.steps).text, all.steps == 1 ? "" : "s");
    else
        accusation_file(
            &to, findings,
            "%s take turns at %s, %s: the slowest of each step take %s against a mean of %s, over %s steps.",
            to.capital_ranks.text, works_alone ? "working alone" : "being late", to.place,
            text_duration(most).text, text_duration(mean).text, text_count(all.steps).text);
}

/* A master that is the bottleneck serves its workers in a chance order, which a replay would keep and the
 * balanced run would not. So the ranks are replayed without waiting for messages, and each worker then waits
 * for its own share of the master's work. */
static bool raise_to_any_order(const struct balancing *balancing, struct scenario scenario, int64_t *gain,
                               struct fault *fault)
{
    struct workload *workload = balancing->workload;
    int64_t all = 0, served = 0, unordered;
    for (uint32_t step = 0; workload->server != EVT_NONE && step < workload->steps.count; step++) {
        const struct step_load *load = workload_step(workload, step);
        int64_t mean = workload_mean(workload, load);
        all += mean;
        if (is_current(balancing, load) && workload->steps.members.items[load->heaviest] == workload->server)
            served += mean;
    }
    if (2 * served <= all)
        return true;
    workload->has_busy_server = true;
    scenario.lifted = 1U << NEED_SEND;
    if (!replay(workload->graph, &scenario, &unordered, fault))
        return false;
    *gain = max_i64(*gain, unordered - all / (int64_t)(workload->steps.members.count - 1));
    return true;
}

/* Where ranks wait for each other within a step, it matters when the culprit does the work that it keeps. A
 * root that collects results and goes through them alone would, once they share that, do its part first. So
 * that is tried too, if the gain falls far short of the surplus. */
static bool gain_of_balancing(const struct balancing *balancing, struct scenario scenario, int64_t surplus,
                              int64_t *gain, struct fault *fault)
{
    struct wait_graph *graph = balancing->workload->graph;
    int64_t other = 0;
    if (!replay(graph, &scenario, gain, fault) || !raise_to_any_order(balancing, scenario, gain, fault))
        return false;
    scenario.works_first = true;
    surplus = min_i64(surplus, balancing->workload->steady_surplus);
    if (surplus - *gain > max_i64(surplus / 5, graph_runtime(graph, false) / 10) &&
        !replay(graph, &scenario, &other, fault))
        return false;
    *gain = max_i64(*gain, min_i64(other, surplus));
    return true;
}

bool imbalance_find(struct workload *workload, struct findings *findings, struct fault *fault)
{
    if (!findings_would_take(findings, workload->surplus))
        return true;
    struct balancing balancing = {workload, memory_zeroed(workload->examples.count, sizeof(int64_t)),
                                  memory_zeroed(workload->examples.count, sizeof(int64_t)),
                                  memory_zeroed(workload->examples.count, sizeof(uint8_t))};
    int64_t surpluses[MOST_CLASSES + 1] = {0};
    assign_steps(&balancing);
    choose_findings(&balancing, findings, surpluses);
    struct scenario scenario = {.steps = &workload->steps, .target = balanced_work, .context = &balancing};
    bool done = true;
    for (; done && balancing.current <= MOST_CLASSES; balancing.current++) {
        int64_t gain = 0;
        if (findings_would_take(findings, surpluses[balancing.current]))
            done = gain_of_balancing(&balancing, scenario, surpluses[balancing.current], &gain, fault);
        if (done && findings_would_take(findings, gain))
            tell(&balancing, gain, findings);
    }
    free(balancing.surplus);
    free(balancing.own);
    free(balancing.finding);
    return done && paged_ok(&workload->loads, fault);
}
