#include "analysis/report/hot_regions.h"

#include "analysis/profile/waiting.h"
#include "base/text/text.h"
#include "engine/call_site.h"

enum { MOST_HOT_REGIONS = 3, LONGEST_NAME = 120 };

/* Where only inclusive times are known, a region with more than this share merely wraps the whole run. */
static const double whole_share = 0.99;

/* The hottest region is named even in a profile that is spread thinly. */
static const double least_share = 0.02, least_share_of_first = 0.001;

/* Chooses a command that shows more about a region than the profile's row does. A stored profile may lack the
 * call paths that --branch needs. */
static struct command command_on(const struct results *results, const struct flat_row *row, enum realm realm)
{
    bool is_profile = results->trace->flags & EVT_PROFILE;
    if (realm == REALM_GPU && !is_profile)
        return (struct command){"evt-metrics --view gpu --group kernel"};
    if (row->category == EVT_CLASS_MPI && !is_profile)
        return (struct command){"evt-comm --view sites"};
    if (text_equals(row->name, OUTSIDE_CALLS))
        return (struct command){"evt-metrics --group site"};
    if (!command_can_quote(row->name) || results->flat.options.metric ||
        (!is_profile && !(row->cost.present & COST_CALLS)))
        return (struct command){"evt-cct --bottom-up"};
    if (!is_profile && row->cost.inclusive == row->cost.exclusive)
        return (struct command){"evt-metrics --view calls --region", row->name};
    return is_profile ? (struct command){"evt-filter --region", row->name, "evt-metrics --by rank"}
                      : (struct command){"evt-filter --branch", row->name, "evt-cct"};
}

/* Whether most of the region's time is waiting, which is only a symptom. */
static bool mostly_waits(const struct results *results, const struct flat_row *region)
{
    /* TAU times a barrier of its own under this name, inside each collective. */
    if (text_equals(region->name, "MPI Collective Sync"))
        return true;
    double waited = 0;
    for (size_t row = 0; row < table_row_count(&results->waits); row++)
        if (text_equals(results_cell(&results->waits, row, "region")->text, region->name))
            waited += results_number(&results->waits, row, "wait_ns");
    return waited > amount_as_real(region->value) / 2;
}

static double share_in(const struct flat_row *row, enum realm realm)
{
    return realm == REALM_GPU ? row->gpu_share : row->cpu_share;
}

/* Returns the share of the profile that hot regions are measured against. It leaves out MPI_Init and
 * MPI_Finalize, which are not part of the run, and Score-P's COMPUTE IDLE, which is not work of a GPU. */
static double share_that_counts(const struct flat_profile *flat, enum realm realm)
{
    double share = 1;
    for (size_t i = 0; i < flat->rows.count && !flat->measures_inclusive; i++) {
        const struct flat_row *row = &flat->rows.items[i];
        bool is_setup =
            row->category == EVT_CLASS_MPI && activity_of(row->name, EVT_CLASS_MPI) == ACTIVITY_SETUP;
        if (share_in(row, realm) > 0 && (realm == REALM_GPU ? row->category == EVT_CLASS_IDLE : is_setup))
            share -= share_in(row, realm);
    }
    return share;
}

/* A profile does not tell which of its time lies before MPI_Init or after MPI_Finalize. */
static bool reaches_beyond_run(const struct flat_profile *flat)
{
    return flat->trace_flags & EVT_PROFILE && flat->run_time.setup > 0;
}

/* The caller frees the sentence. */
static char *describe_hot_region(const struct flat_profile *flat, const struct flat_row *row,
                                 enum realm realm, double share)
{
    char *name = text_shortened(row->name, LONGEST_NAME);
    const char *part = flat->measures_inclusive ? "with its callees" : "itself";
    const char *scope = reaches_beyond_run(flat) ? " in the whole program" : "";
    char *text = flat->options.metric
                     ? memory_printf("%s has %.1f%% of the total %s %s%s.", name, 100 * share,
                                     flat->options.metric, part, scope)
                     : memory_printf("%s takes %s %s, %.1f%% of %s%s.", name,
                                     text_duration(amount_as_real(row->value)).text, part, 100 * share,
                                     realm == REALM_GPU ? "the GPUs' work" : "the threads' time", scope);
    free(name);
    return text;
}

static void find_in_realm(const struct results *results, enum realm realm, struct findings *findings)
{
    const struct flat_profile *flat = results->has_flat_of_run ? &results->flat_of_run : &results->flat;
    double whole = share_that_counts(flat, realm);
    for (size_t i = 0, found = 0; i < flat->rows.count && found < MOST_HOT_REGIONS; i++) {
        const struct flat_row *row = &flat->rows.items[i];
        double share = share_in(row, realm) / whole;
        bool wraps_all = flat->measures_inclusive && share > whole_share && i + 1 < flat->rows.count;
        if (!(share > (found ? least_share : least_share_of_first)) || wraps_all ||
            row->category == EVT_CLASS_IDLE || activity_of(row->name, row->category) == ACTIVITY_SETUP ||
            mostly_waits(results, row))
            continue;
        found++;
        findings_add(findings, (struct run_finding){
                                   STANDING_CONTEXT, realm == REALM_GPU ? "gpu-work" : "hot-region",
                                   .region = row->name, .text = describe_hot_region(flat, row, realm, share),
                                   .command = command_on(results, row, realm)});
    }
}

void hot_regions_find(const struct results *results, struct findings *findings)
{
    find_in_realm(results, REALM_CPU, findings);
    find_in_realm(results, REALM_GPU, findings);
}
