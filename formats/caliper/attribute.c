#include "formats/caliper/attribute.h"

#include <fnmatch.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

enum { NANOSECONDS = 0, MICROSECONDS = 3, SECONDS = 9 };

static const struct {
    const char *pattern;
    enum cali_role role;
    const char *unit;
} known[] = {
    {"time.offset", CALI_TIME},
    {"time.offset.ns", CALI_TIME},
    {"time.duration", CALI_DURATION},
    {"time.duration.ns", CALI_DURATION},
    {"mpi.rank", CALI_RANK},
    {"pthread.id", CALI_THREAD},
    {"cupti.timestamp", CALI_GPU_CLOCK},
    {"rocm.host.timestamp", CALI_GPU_CLOCK},
    {"event.begin#*", CALI_MARKER},
    {"event.end#*", CALI_MARKER},
    {"event.set#*", CALI_MARKER},
    {"mpi.msg.dst", CALI_DESTINATION},
    {"mpi.msg.src", CALI_SOURCE},
    {"mpi.msg.tag", CALI_TAG},
    {"mpi.msg.size", CALI_BYTES, "bytes"},
    {"mpi.coll.root", CALI_ROOT},
    {"io.bytes.*", CALI_BYTES, "bytes"},
    {"cupti.*.bytes", CALI_BYTES, "bytes"},
    {"rocm.bytes", CALI_BYTES, "bytes"},
    {"rocm.activity.bytes", CALI_BYTES, "bytes"},
    {"event.duration.ns", CALI_ELAPSED, "ns"},
    {"cupti.activity.start", CALI_GPU_START},
    {"cupti.activity.end", CALI_GPU_END},
    {"rocm.starttime", CALI_GPU_START},
    {"rocm.endtime", CALI_GPU_END},
    {"memstat.*", CALI_GAUGE, "pages"},
    {"mem.active", CALI_GAUGE, "bytes"},
    {"alloc.total_size", CALI_INCREMENT, "bytes"},
    {"alloc.region.highwatermark", CALI_GAUGE, "bytes"},
    {"umpire.*.count", CALI_GAUGE, "allocations"},
    {"umpire.*", CALI_GAUGE, "bytes"},
    {"variorum.val.*", CALI_GAUGE},
    {"*.activity.duration", CALI_CONTEXT, "ns"},
    {"*.host.duration", CALI_CONTEXT},
    {"time.*", CALI_CONTEXT},
    {"region.count", CALI_CONTEXT},
    {"mpi.*", CALI_CONTEXT},
    {"cali.*", CALI_CONTEXT},
    {"alloc.uid*", CALI_CONTEXT},
    {"timeseries.*", CALI_CONTEXT},
};

static enum cali_syntax syntax_of(const char *type)
{
    if (text_equals(type, "int") || text_equals(type, "uint"))
        return CALI_INTEGER;
    if (text_equals(type, "double"))
        return CALI_REAL;
    return text_equals(type, "addr") || text_equals(type, "ptr") ? CALI_OPAQUE : CALI_TEXT;
}

/* Old versions count microseconds in integers and seconds in doubles. */
static int time_scale(const struct cali_attribute *attribute, bool is_rescaled)
{
    static const char *const units[] = {"nsec", "usec", "msec", "sec"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equals(attribute->unit, units[i]))
            return (int)i * MICROSECONDS;
    if (is_rescaled)
        return SECONDS;
    if (!text_starts_with(attribute->quantity, "time.") || text_ends_with(attribute->quantity, ".ns"))
        return NANOSECONDS;
    return attribute->syntax == CALI_REAL ? SECONDS : MICROSECONDS;
}

/* What the operators in a name like "max#inclusive#sum#time.duration" have done. */
struct operators {
    const char *outermost; /* the outermost operator, if its results cannot be added up; else "" */
    int count;
    bool only_adds, is_inclusive, is_rescaled;
    const char *quantity;
};

static bool take_operator(const char **name, const char *word)
{
    size_t size = strlen(word);
    bool is_there = strncmp(*name, word, size) == 0 && (*name)[size] == '#';
    *name += is_there ? size + 1 : 0;
    return is_there;
}

static struct operators read_operators(const char *name)
{
    static const struct {
        const char *word;
        bool adds, is_inclusive, rescales;
    } words[] = {{"sum", true},
                 {"avg.sum", true},
                 {"scsum", true},
                 {"scale", true, false, true},
                 {"inclusive", true, true},
                 {"iscsum", true, true},
                 {"iscale", true, true, true},
                 {"min"},
                 {"max"},
                 {"avg"},
                 {"avg.count"},
                 {"imin"},
                 {"imax"},
                 {"any"}};
    struct operators found = {.outermost = "", .only_adds = true};
    for (size_t i = 0; i < COUNT_OF(words);) {
        if (!take_operator(&name, words[i].word)) {
            i++;
            continue;
        }
        if (!words[i].adds && found.count == 0)
            found.outermost = words[i].word;
        else
            found.only_adds &= words[i].adds;
        found.is_inclusive |= words[i].is_inclusive;
        found.is_rescaled |= words[i].rescales;
        found.count++;
        i = 0;
    }
    found.quantity = name;
    return found;
}

static bool is_host_time(const char *quantity)
{
    return text_equals(quantity, "time.duration") || text_equals(quantity, "time.duration.ns") ||
           text_ends_with(quantity, ".host.duration") || text_equals(quantity, "scount");
}

static enum cali_role role_over_ranks(const struct operators *operators)
{
    if (text_equals(operators->outermost, "avg.count") && operators->count > 1)
        return CALI_RANK_COUNT;
    if (text_equals(operators->outermost, "min") && operators->is_inclusive)
        return CALI_RANK_MIN;
    return text_equals(operators->outermost, "max") && operators->is_inclusive ? CALI_RANK_MAX : CALI_CONTEXT;
}

static enum cali_role profile_role(const struct cali_attribute *attribute, const struct operators *operators)
{
    const char *quantity = attribute->quantity;
    bool is_calls = text_equals(quantity, "region.count") || text_equals(quantity, "rc.count");
    if (attribute->role == CALI_RANK)
        return CALI_RANK;
    if (text_equals(quantity, "aggregate.slot"))
        return CALI_ORDER;
    if (*operators->outermost || !operators->only_adds) {
        if (attribute->is_host_time && operators->only_adds)
            return role_over_ranks(operators);
        return is_calls || attribute->flags & CALI_HIDDEN ? CALI_CONTEXT : CALI_UNSUMMABLE;
    }
    if (is_calls)
        return operators->is_inclusive ? CALI_CONTEXT : CALI_CALLS;
    if (text_starts_with(quantity, "time.inclusive.")) /* also counts the ends of iterations */
        return CALI_CONTEXT;
    if (operators->count || attribute->is_host_time || text_equals(quantity, "count"))
        return operators->is_inclusive ? CALI_INCLUSIVE : CALI_EXCLUSIVE;
    return CALI_CONTEXT;
}

static void look_up(struct cali_attribute *attribute, const struct operators *operators)
{
    bool is_measured = attribute->flags & CALI_NO_EVENTS && !(attribute->flags & (CALI_HIDDEN | CALI_GLOBAL));
    if (is_measured && cali_is_number(attribute))
        attribute->role = attribute->flags & CALI_AGGREGATABLE ? CALI_INCREMENT : CALI_GAUGE;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (fnmatch(known[i].pattern, attribute->quantity, 0) != 0)
            continue;
        bool fits = !operators->count && (cali_is_number(attribute) || known[i].role == CALI_MARKER);
        attribute->role = fits ? known[i].role : CALI_CONTEXT;
        if (known[i].unit && !*attribute->unit && !operators->is_rescaled)
            attribute->unit = known[i].unit;
        return;
    }
}

void cali_attribute_interpret(struct cali_attribute *attribute)
{
    struct operators operators = read_operators(attribute->name);
    attribute->syntax = syntax_of(attribute->type);
    attribute->quantity = operators.quantity;
    attribute->is_host_time = is_host_time(attribute->quantity);
    look_up(attribute, &operators);
    if (!cali_is_number(attribute))
        return;
    attribute->profile_role = profile_role(attribute, &operators);
    attribute->merit = 2 * !operators.is_rescaled + text_starts_with(attribute->quantity, "time.");

    enum cali_role role = attribute->role, column = attribute->profile_role;
    bool is_time = role == CALI_TIME || (attribute->is_host_time && column != CALI_RANK_COUNT);
    bool is_free =
        role == CALI_MARKER || role == CALI_GAUGE || role == CALI_INCREMENT || role == CALI_CONTEXT;
    bool is_count = column == CALI_CALLS || column == CALI_ORDER || column == CALI_RANK_COUNT;
    if (is_time)
        attribute->scale =
            time_scale(attribute, operators.is_rescaled || text_equals(attribute->quantity, "scount"));
    if (attribute->scale || (attribute->syntax == CALI_REAL && (is_time || is_count || !is_free)))
        attribute->syntax = CALI_SCALED;
}

const char *cali_read_number(const struct cali_attribute *attribute, const char *text, const char *end,
                             int64_t *bits)
{
    if (LIKELY(attribute->syntax == CALI_INTEGER))
        return decimal_signed(text, end, bits);
    if (attribute->syntax == CALI_SCALED)
        return decimal_scaled(text, end, attribute->scale, bits);
    char *after;
    *bits = bits_of_real(strtod(text, &after));
    return after == text ? NULL : after;
}
