#include "record/mpi/numbers.h"

/* These limit memory and time, for programs that never use a tag twice or that keep very many receives open.
 */
enum { MOST_CHANNELS = 1 << 16, MOST_EARLIER_RECEIVES = 256 };

/* An open receive has this as its sequence if it has been counted, but its number is uncertain. */
enum { COUNTED_IN_DOUBT = -1 };

static size_t channel_count;

/* Counts one more message on a channel and returns its number, or 0 if the channel is not counted. */
static ALWAYS_INLINE int64_t count(struct comm *comm, bool is_send, int peer, int tag)
{
    uint64_t channel = map_pair((uint32_t)peer << 1 | is_send, (uint32_t)tag);
    struct map_slot *slot = comm->messages.slots ? map_slot(&comm->messages, channel) : NULL;
    if (LIKELY(slot && slot->value != MAP_ABSENT))
        return slot->value < MAP_ABSENT - 1 ? ++slot->value : 0;
    if (channel_count >= MOST_CHANNELS)
        return 0;
    channel_count++;
    map_put(&comm->messages, channel, 1);
    return 1;
}

static int64_t to_record(const struct comm *comm, int64_t number)
{
    return process.has_omitted && !comm->has_lost_count && number > 0 ? number : 0;
}

int64_t number_send(struct comm *comm, int peer, int tag)
{
    return to_record(comm, count(comm, true, peer, tag));
}

void number_open_receive(struct pending *receive)
{
    struct comm *comm = receive->comm;
    receive->sequence = 0;
    receive->earlier_receive = comm->last_receive;
    receive->later_receive = NULL;
    *(comm->last_receive ? &comm->last_receive->later_receive : &comm->first_receive) = receive;
    comm->last_receive = receive;
}

void number_drop_receive(struct pending *receive)
{
    struct pending *earlier = receive->earlier_receive;
    struct pending *later = receive->later_receive;
    *(earlier ? &earlier->later_receive : &receive->comm->first_receive) = later;
    *(later ? &later->earlier_receive : &receive->comm->last_receive) = earlier;
}

/* Earlier receives on exactly this channel have got its earlier messages, even if the program has not asked
 * yet, so this counts them. Returns false if a receive with a wildcard may have got one too. */
static bool count_earlier_receives(struct comm *comm, int64_t moment, int source, int tag)
{
    size_t looked_at = 0;
    for (struct pending *open = comm->first_receive; open && open->id < moment; open = open->later_receive) {
        if (++looked_at > MOST_EARLIER_RECEIVES)
            return false;
        if (open->sequence || (open->peer != source && open->peer != MPI_ANY_SOURCE) ||
            (open->tag != tag && open->tag != MPI_ANY_TAG))
            continue;
        if (open->peer != source || open->tag != tag || open->is_cancelled)
            return false;
        int64_t number = count(comm, false, source, tag);
        open->sequence = number && open->id >= comm->doubt_before ? number : COUNTED_IN_DOUBT;
    }
    return true;
}

int64_t number_receive(struct comm *comm, int64_t moment, int source, int tag)
{
    bool is_certain = process.has_omitted && moment >= comm->doubt_before &&
                      count_earlier_receives(comm, moment, source, tag);
    if (!is_certain)
        comm->doubt_before = max_i64(comm->doubt_before, moment);
    int64_t number = count(comm, false, source, tag);
    return is_certain ? to_record(comm, number) : 0;
}

int64_t number_posted_receive(struct pending *receive, int source, int tag)
{
    number_drop_receive(receive);
    if (source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG)
        receive->comm->has_lost_count = true;
    return receive->sequence ? to_record(receive->comm, receive->sequence)
                             : number_receive(receive->comm, receive->id, source, tag);
}

void number_lose_count(struct comm *comm)
{
    comm->has_lost_count = true;
}
