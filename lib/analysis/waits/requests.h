/* The nonblocking operations of one location that have begun and are not yet complete. */
#ifndef EVT_ANALYSIS_WAITS_REQUESTS_H
#define EVT_ANALYSIS_WAITS_REQUESTS_H

#include "base/map.h"
#include "base/memory.h"
#include "evt/record.h"

struct open_request {
    int64_t id;
    uint32_t operation; /* in which it began */
    struct evt_record record;
    struct evt_message message; /* of a send */
};

/* Empty when zeroed. */
struct requests {
    ARRAY(struct open_request) open;
    struct map places;
};

/* Its id must not be open. */
void requests_add(struct requests *requests, const struct open_request *request);

/* Removes a request into `taken`. False if it is not open. */
bool requests_take(struct requests *requests, int64_t id, struct open_request *taken);
void requests_free(struct requests *requests);

#endif
