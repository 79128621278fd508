/* Joins GPU work to its launches, and measures the unions of its intervals. */
#include "analysis/gpu/gpu_scan.h"

static void add_job(struct gpu_work *work, const struct gpu_job *job)
{
    work->count[job->activity] += job->is_new;
    work->time[job->activity] += job->length;
    if (job->bytes >= 0) {
        work->bytes[job->direction] += job->bytes;
        work->has_bytes = true;
    }
}

/* A union of intervals that come in the order of their starts. */
struct cover {
    int64_t length, end;
};

static void cover_add(struct cover *cover, const struct gpu_interval *interval)
{
    int64_t end = interval->start + interval->link.job.length;
    if (end > cover->end) {
        cover->length += end - max_i64(interval->start, cover->end);
        cover->end = end;
    }
}

struct covers {
    int64_t start;
    struct cover all, compute, communication, either;
};

static void use(struct gpu_usage *usage, struct covers *covers, const struct gpu_interval *interval)
{
    add_job(&usage->work, &interval->link.job);
    cover_add(&covers->all, interval);
    if (interval->link.job.activity != GPU_COPY) {
        cover_add(interval->link.job.activity == GPU_KERNEL ? &covers->compute : &covers->communication,
                  interval);
        cover_add(&covers->either, interval);
    }
    usage->span = covers->all.end - covers->start;
    usage->busy = covers->all.length;
    usage->compute = covers->compute.length;
    usage->communication = covers->communication.length;
    usage->overlap = usage->compute + usage->communication - covers->either.length;
}

static int compare_usages(const void *a, const void *b)
{
    return compare_places(&((const struct gpu_usage *)a)->place, &((const struct gpu_usage *)b)->place);
}

/* Passes the jobs on to the links, each with the gap that it ends. */
static bool measure_usage(const struct gpu_scan *scan, struct gpu_summary *summary, struct fault *fault)
{
    struct gpu_usage *usage = NULL;
    struct covers covers = {0};
    const void *item;
    enum step step;
    while ((step = sorter_next(scan->intervals, &item, NULL, fault)) == STEP_ITEM) {
        const struct gpu_interval *interval = item;
        if (!usage || usage->place.id != interval->place) {
            usage = array_push(&summary->usages);
            usage->place = place_of(scan->trace, scan->usage_by, interval->link.job.location);
            struct cover empty = {.end = interval->start};
            covers = (struct covers){interval->start, empty, empty, empty, empty};
        }
        struct gpu_link *link = sorter_add(scan->links, sizeof *link);
        *link = interval->link;
        link->job.idle_before = max_i64(interval->start - covers.all.end, 0);
        use(usage, &covers, interval);
    }
    array_sort(&summary->usages, compare_usages);
    return step == STEP_END;
}

struct joining {
    const struct gpu_scan *scan;
    enum view_by by;
    bool keeps_kernels_apart;
    struct gpu_summary *summary;
    struct map subject_numbers, row_numbers;
};

/* The row for a job under a node; a root stands for a launch that is unknown. */
static struct gpu_launcher *launcher_for(struct joining *joining, uint32_t node, const struct gpu_job *job)
{
    const struct evt_trace *trace = joining->scan->trace;
    struct place place = place_of(trace, joining->by, job->location);
    uint32_t region = node < TREE_ROOTS ? EVT_NONE : joining->scan->tree.nodes.items[node].row;
    uint32_t kernel = joining->keeps_kernels_apart ? job->row : EVT_NONE;
    uint32_t subject = map_number(&joining->subject_numbers, map_pair(region, kernel));
    uint32_t number = map_number(&joining->row_numbers, map_pair(place.id, subject));
    if (number == joining->summary->launchers.count)
        *array_push(&joining->summary->launchers) = (struct gpu_launcher){
            .place = place,
            .region = region == EVT_NONE ? "(unknown)" : trace->rows.items[region].name,
            .kernel = kernel == EVT_NONE ? "" : trace->rows.items[kernel].name,
        };
    return &joining->summary->launchers.items[number];
}

static void charge_job(struct joining *joining, struct gpu_launch launch, const struct gpu_job *job)
{
    const struct call_tree *tree = &joining->scan->tree;
    uint32_t node = call_tree_own_code(tree, joining->scan->trace, launch.node);
    struct gpu_launcher *launcher = launcher_for(joining, node, job);
    add_job(&launcher->work, job);
    launcher->idle_before += job->idle_before;
    int64_t idle_since = job->start - job->idle_before;
    if (launch.time > idle_since)
        launcher->late_launch += min_i64(launch.time, job->start) - idle_since;
    if (node < TREE_ROOTS || joining->keeps_kernels_apart) {
        launcher->inclusive += job->length;
        return;
    }
    for (; node >= TREE_ROOTS; node = tree->nodes.items[node].parent)
        if (!tree->nodes.items[node].recursive)
            launcher_for(joining, node, job)->inclusive += job->length;
}

static int compare_launchers(const void *left, const void *right)
{
    const struct gpu_launcher *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(gpu_work_time(&b->work), gpu_work_time(&a->work));
    if (!order)
        order = COMPARE(b->inclusive, a->inclusive);
    if (!order)
        order = strcmp(a->region, b->region);
    return order ? order : strcmp(a->kernel, b->kernel);
}

static bool join_launches(struct joining *joining, struct fault *fault)
{
    const struct gpu_launch unknown = {.time = INT64_MIN, .node = EVT_ROW_PATH};
    struct gpu_link launch = {.launch = unknown};
    const void *item;
    enum step step;
    while ((step = sorter_next(joining->scan->links, &item, NULL, fault)) == STEP_ITEM) {
        const struct gpu_link *link = item;
        bool is_its_launch = link->rank_and_subject == launch.rank_and_subject && link->id == launch.id;
        if (link->is_job)
            charge_job(joining, is_its_launch ? launch.launch : unknown, &link->job);
        else
            launch = *link;
    }
    array_sort(&joining->summary->launchers, compare_launchers);
    map_free(&joining->subject_numbers);
    map_free(&joining->row_numbers);
    return step == STEP_END;
}

bool gpu_summary_of(struct feed *feed, enum view_by by, bool keeps_kernels_apart, struct gpu_summary *summary,
                    struct fault *fault)
{
    struct gpu_scan scan = {feed_trace(feed), by == BY_THREAD ? BY_THREAD : BY_DEVICE};
    struct joining joining = {&scan, by, keeps_kernels_apart, summary};
    bool done = gpu_scan(&scan, feed, fault) && measure_usage(&scan, summary, fault) &&
                join_launches(&joining, fault);
    gpu_scan_free(&scan);
    return done;
}

void gpu_summary_free(struct gpu_summary *summary)
{
    array_free(&summary->launchers);
    array_free(&summary->usages);
}
