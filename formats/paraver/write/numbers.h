/* Paraver's numbers for a trace's definitions, and the texts that name them. All follow from names and ranks,
 * never from ids, so that they do not depend on the order of blocks. */
#ifndef EVT_FORMATS_PARAVER_WRITE_NUMBERS_H
#define EVT_FORMATS_PARAVER_WRITE_NUMBERS_H

#include "base/files/output.h"
#include "base/text/text.h"
#include "evt/trace.h"

struct row_numbers {
    int64_t function; /* its value among the user functions */
    int64_t mpi_type, mpi_value;
    bool is_function, is_mpi; /* it has been written as such */
};

struct numbers {
    const struct evt_trace *trace;
    uint32_t *sorted_locations;
    struct number_text *objects; /* by location: ":cpu:application:task:thread:" */
    struct map task_of_rank;     /* from 0 */
    struct row_numbers *rows;
    int64_t *counter_types;
    uint32_t *communicators; /* from 0 */
};

void numbers_assign(struct numbers *numbers, const struct evt_trace *trace);
void numbers_free(struct numbers *numbers);

/* Its last line is left without an end. */
void write_prv_header(struct output *output, const struct numbers *numbers, int64_t end_time);
void write_pcf_file(struct output *output, const struct numbers *numbers);
void write_row_file(struct output *output, const struct numbers *numbers);

#endif
