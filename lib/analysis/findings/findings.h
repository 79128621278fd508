/* The one list of what a report has to say about a run. The text, JSON and HTML forms all show it. */
#ifndef EVT_ANALYSIS_FINDINGS_FINDINGS_H
#define EVT_ANALYSIS_FINDINGS_FINDINGS_H

#include "render/command.h"
#include "render/table/table.h"

/* The findings are listed in this order. */
enum standing {
    STANDING_ALARM,       /* it outweighs every figure, because the run hung or its clocks are wrong */
    STANDING_LOSS,        /* a cause, with what the run would gain without it */
    STANDING_UNEXPLAINED, /* time that was lost, though the trace does not show why */
    STANDING_CONTEXT,     /* where the time goes, which may be necessary work */
    STANDING_WARNING,     /* it concerns the trace, and not the run */
};

struct run_finding {
    enum standing standing;
    const char *kind;      /* a fixed word, such as "imbalance", that scripts rely on */
    int64_t gain;          /* only a loss has one */
    ARRAY(uint32_t) ranks; /* the culprits, ascending */
    const char *region;    /* borrowed from the trace; may be NULL */
    char *site;            /* may be NULL */
    char *text;            /* whole sentences */
    struct command command;
    bool has_device;
    uint32_t device; /* the GPU that is the culprit, among several of its rank */
    bool has_moment;
    int64_t moment; /* when it can be seen on the first of the culprits */
    size_t number;  /* the order in which it was added, which breaks ties */
};

/* Empty when zeroed. */
struct findings {
    ARRAY(struct run_finding) list;
    size_t added;
    int64_t runtime;       /* the length of the run, against which gains are measured */
    bool can_judge;        /* the trace shows enough for a list without losses to mean a healthy run */
    bool lies_outside_run; /* all of the stream lies before the end of MPI_Init, or after MPI_Finalize */
    bool has_unseen_threads;
    bool is_of_eztrace;      /* EZTrace leaves out some calls that wait, so that they pass for work */
    bool has_unseen_waiting; /* the MPI time without known partners is enough to hide a loss */
    bool is_inefficient;     /* the efficiency is too low for the run to be called healthy */
};

/* A loss of less than this share of the run is not reported. */
#define LEAST_GAIN 0.03

#define SAMPLING_ADVICE "evt-record --sample would name the function."

static inline bool findings_would_take(const struct findings *findings, int64_t gain)
{
    return gain > 0 && (double)gain >= LEAST_GAIN * (double)findings->runtime;
}

/* Takes over what the finding owns. A loss that is too small is dropped. */
void findings_add(struct findings *findings, struct run_finding finding);

/* Sorts the findings by their standing, and the losses by falling gain. */
void findings_sort(struct findings *findings);
size_t findings_count(const struct findings *findings, enum standing standing);

/* The sum over the losses of one kind. */
int64_t findings_gain(const struct findings *findings, const char *kind);
void findings_drop(struct findings *findings, const char *kind);

/* The sentence to put above the list. */
const char *findings_verdict(const struct findings *findings);

/* Adds a row for each finding. `stream` is the name of the stream in the commands. */
void findings_tabulate(const struct findings *findings, const char *stream, struct table *table);
void findings_free(struct findings *findings);

#endif
