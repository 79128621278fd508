/* A profiler on a schedule writes one file for each window of the run that it records. The files of one
 * process are a series, and become one rank with gaps. Most series have one file. */
#ifndef EVT_FORMATS_CHROME_SERIES_H
#define EVT_FORMATS_CHROME_SERIES_H

#include "formats/chrome/groups.h"
#include "formats/chrome/header.h"

struct series_file {
    uint32_t number; /* among the import's paths */
    struct evt_span span;
};

struct series {
    ARRAY(struct series_file) files;

    /* The rest is known once the series has been read. */
    struct chrome_roster roster;
    struct chrome_header header;
    struct chrome_groups groups;
    /* This is on the files' own clock. Its start lies after its end if there are no events. */
    struct evt_span span;
};

struct series_list {
    ARRAY(struct series) all;
};

/* Sorts the import's files into series, by their names and their first bytes. */
struct series_list series_find(struct import *import);

/* Puts the events on the timeline of the series' roster. With `is_threaded`, a second thread scans the text.
 */
bool series_read(struct series *series, struct import *import, bool is_threaded, struct fault *fault);

void series_list_free(struct series_list *list);

#endif
