#include "formats/otf2/survey.h"

#include "engine/parallel.h"

struct survey {
    otf_survey_task *run;
    void *context;
    struct otf_surveyor *surveyors; /* by worker */
};

static bool run_task(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)fault;
    const struct survey *survey = context;
    survey->run(survey->context, task, &survey->surveyors[worker]);
    return true;
}

void otf_survey(const struct otf_archive *archive, OTF2_EvtReaderCallbacks *callbacks, size_t tasks,
                otf_survey_task *run, void *context)
{
    unsigned jobs = archive->import->options.jobs;
    struct survey survey = {run, context, memory_zeroed(jobs, sizeof *survey.surveyors)};
    for (unsigned i = 0; i < jobs; i++)
        survey.surveyors[i] = (struct otf_surveyor){archive, callbacks};
    parallel_run(tasks, jobs, run_task, &survey, &(struct fault){0});
    for (unsigned i = 0; i < jobs; i++)
        otf_source_close(&survey.surveyors[i].source);
    free(survey.surveyors);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
}

void otf_survey_location(struct otf_surveyor *surveyor, const struct otf_location *location, void *census)
{
    otf_source_read(&surveyor->source, surveyor->archive, location, surveyor->callbacks, census,
                    &(struct fault){0});
}
