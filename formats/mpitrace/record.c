#include "formats/mpitrace/record.h"

#include <math.h>

#include "base/bytes.h"
#include "evt/trace.h"

enum {
    AT_START = 0,
    AT_END = 8,
    AT_RANK = 16,
    AT_ROUTINE = 20,
    AT_SOURCE = 24,
    AT_DESTINATION = 28,
    AT_BYTES = 32,
    AT_PARENT = 36,
    AT_GRANDPARENT = 40,
    AT_IS_FILE = 44,
};

enum { RECORDS_TO_RECOGNISE = 8 };

static const double MAX_SECONDS = 1e9;
static const double MIN_SECONDS = 1e-12;

static uint32_t load_word(const char *bytes, enum mpitrace_order order)
{
    return order == ORDER_BIG ? __builtin_bswap32(load_le32(bytes)) : load_le32(bytes);
}

/* A double in the wrong byte order is nearly always absurdly small or large. */
static bool load_time(const char *bytes, enum mpitrace_order order, int64_t *time)
{
    uint64_t bits = order == ORDER_BIG ? __builtin_bswap64(load_le64(bytes)) : load_le64(bytes);
    double seconds = real_of_bits((int64_t)bits);
    if (bits != 0 && !(fabs(seconds) > MIN_SECONDS && fabs(seconds) < MAX_SECONDS))
        return false;
    *time = llrint(seconds * 1e9);
    return true;
}

/* SWAP_BYTES leaves the low half of an offset first, a big-endian host puts it last, and the file does not
 * say which it was. The smaller reading is right for any offset that a file can have. */
static int64_t join_offset(uint32_t first, uint32_t second, enum mpitrace_order order)
{
    uint64_t low_first = map_pair(second, first), high_first = map_pair(first, second);
    return (int64_t)(order == ORDER_BIG && high_first < low_first ? high_first : low_first);
}

const char *mpitrace_decode(const char *bytes, enum mpitrace_order order, struct mpitrace_record *record)
{
    uint32_t source = load_word(bytes + AT_SOURCE, order);
    uint32_t destination = load_word(bytes + AT_DESTINATION, order);
    *record = (struct mpitrace_record){
        .rank = load_word(bytes + AT_RANK, order),
        .routine = load_word(bytes + AT_ROUTINE, order),
        .source = (int32_t)source,
        .destination = (int32_t)destination,
        .offset = join_offset(source, destination, order),
        .bytes = (int32_t)load_word(bytes + AT_BYTES, order),
        .callers = {load_word(bytes + AT_PARENT, order), load_word(bytes + AT_GRANDPARENT, order)},
    };
    if (record->routine >= MPITRACE_ROUTINES)
        return "unknown event id";
    if (load_word(bytes + AT_IS_FILE, order) != (record->routine >= MPITRACE_FIRST_FILE_ROUTINE))
        return "the I/O flag contradicts the event id";
    if (record->rank >= EVT_MAX_RANKS)
        return "impossible rank";
    if (!load_time(bytes + AT_START, order, &record->start) ||
        !load_time(bytes + AT_END, order, &record->end))
        return "impossible time";
    return NULL;
}

/* Returns how many leading records are valid; 0 if none has a time, as in a file of zeros. */
static size_t count_valid(const char *head, size_t records, enum mpitrace_order order)
{
    struct mpitrace_record record;
    size_t valid = 0;
    bool has_time = false;
    for (; valid < records && !mpitrace_decode(head + valid * MPITRACE_RECORD_SIZE, order, &record); valid++)
        has_time = has_time || record.end > 0;
    return has_time ? valid : 0;
}

enum mpitrace_order mpitrace_find_order(const char *head, size_t size)
{
    size_t records = size / MPITRACE_RECORD_SIZE;
    size_t little = count_valid(head, records, ORDER_LITTLE), big = count_valid(head, records, ORDER_BIG);
    if (records == 0 || max_size(little, big) < min_size(records, RECORDS_TO_RECOGNISE))
        return ORDER_NEITHER;
    return little >= big ? ORDER_LITTLE : ORDER_BIG;
}

static int32_t as_null_peer(int32_t peer)
{
    return peer == NULL_PEER_MPICH || peer == NULL_PEER_OPEN_MPI ? peer : NULL_PEER_UNKNOWN;
}

int32_t mpitrace_null_peer(const struct mpitrace_record *record)
{
    switch (mpitrace_routine(record->routine)->role) {
    case MPITRACE_SEND:
    case MPITRACE_PERSISTENT_SEND:
    case MPITRACE_EXCHANGE:
        return as_null_peer(record->destination);
    case MPITRACE_RECEIVE:
    case MPITRACE_POST:
        /* A receive from MPI_PROC_NULL has no bytes, so this one names MPI_ANY_SOURCE. */
        if (record->bytes == 0 || !as_null_peer(record->source))
            return NULL_PEER_UNKNOWN;
        return record->source == NULL_PEER_MPICH ? NULL_PEER_OPEN_MPI : NULL_PEER_MPICH;
    default:
        return NULL_PEER_UNKNOWN;
    }
}
