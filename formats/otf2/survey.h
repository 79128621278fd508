/* A survey is a first pass over some locations, which finds what the main pass must know in advance.
 * It ignores damaged files, because the main pass will report them. */
#ifndef EVT_FORMATS_OTF2_SURVEY_H
#define EVT_FORMATS_OTF2_SURVEY_H

#include "formats/otf2/source.h"

/* Each thread of a survey has one of these. */
struct otf_surveyor {
    const struct otf_archive *archive;
    const OTF2_EvtReaderCallbacks *callbacks;
    struct otf_source source;
};

typedef void otf_survey_task(void *context, size_t task, struct otf_surveyor *surveyor);

/* Runs the numbered tasks on several threads, and then deletes the callbacks. */
void otf_survey(const struct otf_archive *archive, OTF2_EvtReaderCallbacks *callbacks, size_t tasks,
                otf_survey_task *run, void *context);

/* Shows the events of a location to the callbacks, which get `census` as their context. */
void otf_survey_location(struct otf_surveyor *surveyor, const struct otf_location *location, void *census);

#endif
