/* Paraver's numbers for a trace's definitions, and the texts that name them. They follow from names and ranks
 * and never from ids, so that they do not depend on the order of blocks. */
#ifndef EVT_FORMATS_PARAVER_WRITE_NUMBERS_H
#define EVT_FORMATS_PARAVER_WRITE_NUMBERS_H

#include "base/files/output.h"
#include "base/text/text.h"
#include "formats/paraver/write/collect.h"

struct row_numbers {
    int64_t function; /* its value among the user functions */
    int64_t mpi_type, mpi_value;
    bool is_function, is_mpi; /* It is written as such somewhere. */
};

/* A text that is copied in one piece of a fixed size, whatever its length. */
struct short_text {
    char text[31];
    uint8_t size;
};

struct numbers {
    const struct evt_trace *trace;
    uint32_t *sorted_locations;
    struct short_text *objects; /* by location: ":cpu:application:task:thread:" */
    struct map task_of_rank;    /* from 0 */
    struct row_numbers *rows;
    struct short_text *function_events; /* by region plus 1: ":type:value"; the first is that of a leave */
    int64_t *counter_types;
    uint32_t *communicators; /* from 0 */
};

void numbers_assign(struct numbers *numbers, const struct collection *collection);
void numbers_free(struct numbers *numbers);

/* The last line of the header is left without its line end. */
void write_prv_header(struct output *output, const struct numbers *numbers, int64_t end_time);
void write_pcf_file(struct output *output, const struct numbers *numbers);
void write_row_file(struct output *output, const struct numbers *numbers);

#endif
