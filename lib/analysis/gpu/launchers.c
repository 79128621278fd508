/* Joins jobs to their launches, and charges them to the code that launched them. */
#include "analysis/gpu/harvest.h"

/* Several launches may have the same id, for example when a rank was restarted. A job belongs to the latest
 * of them that came before it. */
static struct gpu_launch choose_launch(const struct gpu_launch *launches, size_t count, int64_t start)
{
    const struct gpu_launch *best = launches;
    for (const struct gpu_launch *other = launches + 1; other < launches + count; other++) {
        bool is_later = other->call.start > best->call.start;
        if (is_later ? other->call.start <= start : best->call.start > start)
            best = other;
    }
    return *best;
}

bool launches_join(struct harvest *harvest, struct fault *fault)
{
    ARRAY(struct gpu_launch) launches = {0};
    struct link_item previous = {0};
    const void *next;
    enum step step;
    while ((step = sorter_next(harvest->links, &next, NULL, fault)) == STEP_ITEM) {
        struct link_item item = *(const struct link_item *)next;
        if (item.rank_and_subject != previous.rank_and_subject || item.id != previous.id)
            launches.count = 0;
        previous = item;
        if (!item.is_job) {
            *array_push(&launches) = item.job.launch;
            continue;
        }
        if (launches.count)
            item.job.launch = choose_launch(launches.items, launches.count, item.job.start);
        harvest_add_job(harvest, &item.job);
    }
    array_free(&launches);
    return step == STEP_END;
}

void gpu_work_add(struct gpu_work *work, const struct gpu_job *job)
{
    work->count[job->activity] += job->is_new;
    work->time[job->activity] += job->end - job->start;
    if (job->bytes >= 0) {
        work->bytes[job->direction] += job->bytes;
        work->time_with_bytes += job->end - job->start;
        work->has_bytes = true;
    }
}

/* Returns the number, among the summary's details, of the text by which the job's row is split. */
static uint32_t detail_of(const struct harvest *harvest, const struct gpu_job *job)
{
    const char *text = "";
    uint32_t value = job->value ? job->value : context_at(&harvest->contexts, job->launch.context)->value;
    if (harvest->summary->options.splits_by_kernel)
        text = harvest->trace->rows.items[job->row].name;
    else if (value)
        text = harvest->contexts.values.keys.items[value - 1].bytes;
    return interner_add(&harvest->summary->details, text, strlen(text));
}

static struct gpu_launcher *launcher_of(const struct harvest *harvest, const struct gpu_job *job,
                                        uint32_t node)
{
    struct gpu_summary *summary = harvest->summary;
    struct place place = place_of(harvest->trace, summary->options.by, job->location);
    uint32_t row = contexts_row(&harvest->contexts, node);
    uint32_t detail = detail_of(harvest, job);
    struct gpu_launcher *launcher =
        keyed_row(&summary->launchers, (struct row_key){place.id, row, detail}, sizeof *launcher);
    launcher->place = place;
    launcher->region = row == EVT_NONE ? "(unknown)" : harvest->trace->rows.items[row].name;
    launcher->detail = summary->details.keys.items[detail].bytes;
    return launcher;
}

void launchers_charge(struct harvest *harvest, const struct gpu_job *job, int64_t idle_before)
{
    const struct gpu_options *options = &harvest->summary->options;
    uint32_t node = context_at(&harvest->contexts, job->launch.context)->own_node;
    struct gpu_launcher *launcher = launcher_of(harvest, job, node);
    gpu_work_add(&launcher->work, job);
    launcher->idle_before += idle_before;
    if (job_has_launch(job))
        launcher->late_launch += max_i64(min_i64(job->launch.call.start - job->start, 0) + idle_before, 0);
    if (node < TREE_ROOTS || options->splits_by_kernel || options->split_attribute) {
        launcher->inclusive += job->end - job->start;
        return;
    }
    for (const struct tree_node *nodes = harvest->contexts.tree.nodes.items; node >= TREE_ROOTS;
         node = nodes[node].parent)
        if (!nodes[node].recursive)
            launcher_of(harvest, job, node)->inclusive += job->end - job->start;
}
