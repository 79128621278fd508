/* Judges a run with evt-diff, against the baseline or against recent good runs. Private to lib/batch. */
#ifndef EVT_BATCH_JUDGE_H
#define EVT_BATCH_JUDGE_H

#include "batch/job.h"

#define PROFILES_FOLDER ".profiles"
#define COMPARISON_TEXT "comparison.txt"
#define COMPARISON_JSON "comparison.json"

/* This SQL condition holds for the runs with the same program, rank count and format as the run ?1. */
#define SAME_KIND "(program, ranks, format) = (SELECT program, ranks, format FROM runs WHERE id = ?1)"

/* Does nothing unless the baseline is of the run's program and rank count. */
bool judge_against_baseline(const struct job *job, const char *stream, struct fault *fault);

/* Judges the run unless the baseline has, and keeps its profile for the runs to come. */
bool judge_against_history(const struct job *job, const char *stream, struct fault *fault);

#endif
