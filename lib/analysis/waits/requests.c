#include "analysis/waits/requests.h"

void requests_add(struct requests *requests, const struct open_request *request)
{
    map_put(&requests->places, (uint64_t)request->id, (uint32_t)requests->open.count);
    *array_push(&requests->open) = *request;
}

bool requests_take(struct requests *requests, int64_t id, struct open_request *taken)
{
    uint32_t place = map_remove(&requests->places, (uint64_t)id);
    if (place == MAP_ABSENT)
        return false;
    *taken = requests->open.items[place];
    if (place < --requests->open.count) {
        requests->open.items[place] = requests->open.items[requests->open.count];
        map_put(&requests->places, (uint64_t)requests->open.items[place].id, place);
    }
    return true;
}

void requests_free(struct requests *requests)
{
    array_free(&requests->open);
    map_free(&requests->places);
}
