#include "formats/vapro/graph.h"

#include <ctype.h>

#include "base/bytes.h"
#include "base/text/decimal.h"
#include "evt/record.h"
#include "formats/vapro/functions.h"

enum { LONGEST_TOKEN = 256, NANOSECOND_DIGITS = 9 };

struct parser {
    struct vapro_graph *graph;
    struct input *input;
    bool holds_calls;
    bool at_end;
    struct fault *fault;
};

typedef bool item_parser(struct parser *parser);

/* Skips white space. Afterwards the window holds the whole next token, and a NUL follows the file's end. */
static char peek_far(struct parser *parser)
{
    struct input *input = parser->input;
    for (;; input->at++) {
        if (input->end - input->at < LONGEST_TOKEN && !parser->at_end)
            parser->at_end = input_need(input, LONGEST_TOKEN, parser->fault) != STEP_ITEM;
        if (!isspace((unsigned char)*input->at))
            return *input->at;
    }
}

static inline char peek(struct parser *parser)
{
    const struct input *input = parser->input;
    if (LIKELY(input->end - input->at >= LONGEST_TOKEN && *input->at > ' '))
        return *input->at;
    return peek_far(parser);
}

static bool expected(struct parser *parser, const char *what)
{
    const struct input *input = parser->input;
    bool is_cut = parser->at_end && !memchr(input->at, '}', (size_t)(input->end - input->at));
    return fail_at_byte(parser->fault, input->name, input_offset(input, input->at), "expected %s, %s", what,
                        is_cut ? "but the file is cut" : "as in a Vapro log");
}

static inline bool take(struct parser *parser, char mark)
{
    if (peek(parser) != mark)
        return false;
    parser->input->at++;
    return true;
}

static inline bool require(struct parser *parser, char mark)
{
    return take(parser, mark) || expected(parser, (char[]){'\'', mark, '\'', 0});
}

static bool take_word(struct parser *parser, const char *word)
{
    if (peek(parser) != word[0] || strncmp(parser->input->at, word, strlen(word)) != 0)
        return false;
    parser->input->at += strlen(word);
    return true;
}

static inline bool end_number(struct parser *parser, const char *after)
{
    if (!after)
        return expected(parser, "a number");
    parser->input->at += after - parser->input->at;
    return true;
}

static inline bool parse_unsigned(struct parser *parser, uint64_t *value)
{
    peek(parser);
    return end_number(parser, decimal_unsigned(parser->input->at, parser->input->end, value));
}

static inline bool parse_next_scaled(struct parser *parser, int scale, int64_t *value)
{
    if (!require(parser, ','))
        return false;
    peek(parser);
    return end_number(parser, decimal_scaled(parser->input->at, parser->input->end, scale, value));
}

static bool parse_list(struct parser *parser, char opening, item_parser *parse_item, char closing)
{
    if (!require(parser, opening))
        return false;
    if (take(parser, closing))
        return true;
    do {
        if (!parse_item(parser))
            return false;
    } while (take(parser, ','));
    return require(parser, closing);
}

static bool parse_times(struct parser *parser, struct vapro_fragment *fragment)
{
    if (!parse_next_scaled(parser, NANOSECOND_DIGITS, &fragment->end) ||
        !parse_next_scaled(parser, NANOSECOND_DIGITS, &fragment->duration))
        return false;
    if (fragment->function == VAPRO_INIT) /* Vapro marks MPI_Init with a negative duration */
        fragment->duration = max_i64(fragment->duration, 0);
    const int64_t limit = EVT_TIME_LIMIT / 2;
    return (fragment->end > -limit && fragment->end < limit && fragment->duration >= 0 &&
            fragment->duration < limit) ||
           expected(parser, "a possible time and duration before this");
}

/* A build of Vapro without getrusage writes fewer counters. */
static bool parse_counters(struct parser *parser, struct vapro_fragment *fragment)
{
    for (size_t i = 1; i < VAPRO_COUNTERS && take(parser, ','); i++)
        if (!parse_unsigned(parser, &fragment->counters[i]))
            return false;
    return true;
}

/* Fragments are packed, which saves three quarters of the scratch space. The end is not packed, because it is
 * the sort key. */
static void store_fragment(struct vapro_graph *graph, const struct vapro_fragment *fragment)
{
    uint8_t packed[sizeof *fragment / sizeof(int64_t) * VARINT_MAX_SIZE], *at = packed + sizeof fragment->end;
    memcpy(packed, &fragment->end, sizeof fragment->end);
    at = store_varint(at, (uint64_t)fragment->duration);
    at = store_varint(at, zigzag(fragment->function));
    at = store_varint(at, zigzag(fragment->count));
    at = store_varint(at, zigzag(fragment->peer));
    at = store_varint(at, fragment->edge);
    for (size_t i = 0; i < VAPRO_COUNTERS; i++) {
        graph->counts[i] |= fragment->counters[i] != 0;
        at = store_varint(at, fragment->counters[i]);
    }
    memcpy(sorter_add(graph->fragments, (size_t)(at - packed)), packed, (size_t)(at - packed));
}

enum step vapro_next_fragment(struct vapro_graph *graph, struct vapro_fragment *fragment, struct fault *fault)
{
    const void *item;
    size_t size;
    enum step step = sorter_next(graph->fragments, &item, &size, fault);
    if (step != STEP_ITEM)
        return step;
    struct cursor packed = cursor_over(item, size);
    memcpy(&fragment->end, cursor_take(&packed, sizeof fragment->end).at, sizeof fragment->end);
    fragment->duration = (int64_t)cursor_varint(&packed);
    fragment->function = unzigzag(cursor_varint(&packed));
    fragment->count = unzigzag(cursor_varint(&packed));
    fragment->peer = unzigzag(cursor_varint(&packed));
    fragment->edge = cursor_varint(&packed);
    for (size_t i = 0; i < VAPRO_COUNTERS; i++)
        fragment->counters[i] = cursor_varint(&packed);
    return STEP_ITEM;
}

static bool parse_fragment(struct parser *parser)
{
    struct vapro_graph *graph = parser->graph;
    struct vapro_fragment fragment = {.edge = graph->edges.count - 1};
    if (!(require(parser, '[') && parse_unsigned(parser, &fragment.counters[VAPRO_INSTRUCTIONS]) &&
          parse_next_scaled(parser, 0, &fragment.function) && parse_next_scaled(parser, 0, &fragment.count) &&
          parse_next_scaled(parser, 0, &fragment.peer) && require(parser, ',') &&
          (take_word(parser, "\"T\"") || expected(parser, "\"T\"")) && parse_times(parser, &fragment) &&
          parse_counters(parser, &fragment) && require(parser, ']')))
        return false;
    store_fragment(graph, &fragment);
    return true;
}

static struct vapro_edge *current_edge(const struct parser *parser)
{
    return &parser->graph->edges.items[parser->graph->edges.count - 1];
}

static bool parse_vertices(struct parser *parser)
{
    struct vapro_edge *edge = current_edge(parser);
    edge->has_vertices = require(parser, '[') && parse_unsigned(parser, &edge->from) &&
                         require(parser, ',') && parse_unsigned(parser, &edge->to) && require(parser, ']');
    return edge->has_vertices;
}

static bool parse_edge_member(struct parser *parser)
{
    uint64_t clusters; /* a result of Vapro's own analysis */
    if (take_word(parser, "\"ccnt\""))
        return require(parser, ':') && parse_unsigned(parser, &clusters);
    if (take_word(parser, "\"info\""))
        return require(parser, ':') && parse_vertices(parser);
    if (take_word(parser, "\"value\""))
        return require(parser, ':') && parse_list(parser, '[', parse_fragment, ']');
    return expected(parser, "\"ccnt\", \"info\" or \"value\"");
}

static bool parse_edge(struct parser *parser)
{
    array_push(&parser->graph->edges)->is_call = parser->holds_calls;
    return parse_list(parser, '{', parse_edge_member, '}') &&
           (current_edge(parser)->has_vertices || expected(parser, "\"info\" in the edge before this"));
}

static bool parse_graph_member(struct parser *parser)
{
    return (take_word(parser, "\"edge\"") || expected(parser, "\"edge\"")) && require(parser, ':') &&
           parse_list(parser, '[', parse_edge, ']');
}

bool vapro_parse(struct vapro_graph *graph, struct input *input, bool holds_calls, struct fault *fault)
{
    struct parser parser = {.graph = graph, .input = input, .holds_calls = holds_calls, .fault = fault};
    take_word(&parser, "\xef\xbb\xbf"); /* a byte order mark */
    if (!take_word(&parser, "null") && !parse_list(&parser, '{', parse_graph_member, '}'))
        return false;
    peek(&parser);
    return (input->at == input->end ||
            fail_at_byte(fault, input->name, input_offset(input, input->at), "text follows the graph")) &&
           fault->kind == FAULT_NONE;
}
