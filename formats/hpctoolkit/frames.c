#include "formats/hpctoolkit/frames.h"

#include <inttypes.h>

#include "base/files/folder.h"
#include "base/text/text.h"

enum { CONTEXTS_SECTION = 3, WORD = 8 };

/* Offsets within structures. An entry point begins as a context does. */
enum {
    CONTEXT_CHILD_BYTES = 0,
    CONTEXT_CHILDREN = 8,
    CONTEXT_ID = 16,
    CONTEXT_FLAGS = 20,
    CONTEXT_RELATION = 21,
    CONTEXT_TYPE = 22,
    CONTEXT_WORDS = 23,
    CONTEXT_SIZE = 32
};
enum { ENTRY_NAME = 24, ENTRY_SIZE = 32 };
enum { FUNCTION_NAME = 0, FUNCTION_MODULE = 8, FUNCTION_FILE = 24, FUNCTION_LINE = 32, FUNCTION_SIZE = 40 };
enum { FILE_PATH = 8, FILE_SIZE = 16 }; /* of a module too */

enum context_flag { HAS_FUNCTION = 1, HAS_LINE = 2, HAS_ADDRESS = 4 };
enum context_type { FUNCTION_CONTEXT = 0, INSTRUCTION_CONTEXT = 3 };
enum { LEXICALLY_INSIDE = 0 };

struct source_line {
    const char *file;
    uint32_t line;
};

struct frame_source {
    const char *name; /* NULL for an instruction without a symbol */
    const char *module;
    uint64_t address;
    struct source_line position, called_from;
};

/* Contexts that lie back to back and have not been read yet. */
struct siblings {
    uint64_t at, end;
    uint32_t frame;              /* the frame that they are inside */
    struct source_line position; /* of their parent, if that is a line or a loop */
};

struct tree_walk {
    struct frame_tree *tree;
    struct database *meta;
    ARRAY(struct siblings) pending;
};

static const char *path_at(struct database *meta, uint64_t pointer)
{
    uint64_t file = database_follow(meta, pointer, FILE_SIZE);
    return file ? database_text(meta, file + FILE_PATH) : NULL;
}

static void read_function(struct database *meta, uint64_t pointer, struct frame_source *source)
{
    uint64_t function = database_follow(meta, pointer, FUNCTION_SIZE);
    if (!function)
        return;
    source->name = database_text(meta, function + FUNCTION_NAME);
    source->module = path_at(meta, function + FUNCTION_MODULE);
    source->position.file = path_at(meta, function + FUNCTION_FILE);
    source->position.line = (uint32_t)database_number(meta, function + FUNCTION_LINE, 4);
}

/* Reads the words that follow a context. Each is there only if its flag is set. */
static struct frame_source read_source(struct database *meta, uint64_t context, uint64_t end)
{
    struct frame_source source = {0};
    uint64_t flags = database_number(meta, context + CONTEXT_FLAGS, 1), at = context + CONTEXT_SIZE;
    if (flags & HAS_FUNCTION) {
        read_function(meta, at, &source);
        at += WORD;
    }
    if (flags & HAS_LINE) {
        source.position =
            (struct source_line){path_at(meta, at), (uint32_t)database_number(meta, at + WORD, 4)};
        at += WORD + WORD;
    }
    if (flags & HAS_ADDRESS) {
        source.module = path_at(meta, at);
        source.address = database_number(meta, at + WORD, WORD);
        at += WORD + WORD;
    }
    if (at > end)
        database_reject(meta, context, "a context has fewer words than its flags need");
    return source;
}

static uint32_t add_frame(struct frame_tree *tree, uint32_t parent, const struct frame_source *source)
{
    uint32_t depth = tree->frames.count ? tree->frames.items[parent].depth + 1 : 0;
    struct stack_frame *frame = array_push(&tree->frames);
    frame->parent = parent;
    frame->depth = depth;
    frame->region = EVT_NONE;
    *array_push(&tree->sources) = *source;
    return (uint32_t)tree->frames.count - 1;
}

/* Refusing a repeated id also keeps a damaged tree from being endless. */
static void add_context(struct tree_walk *walk, uint64_t context, uint32_t frame, struct source_line position)
{
    uint64_t id = database_number(walk->meta, context + CONTEXT_ID, 4);
    if (map_get(&walk->tree->by_context, id) != MAP_ABSENT)
        database_reject(walk->meta, context, "a context id is used twice");
    map_put(&walk->tree->by_context, id, frame);

    uint64_t size = database_number(walk->meta, context + CONTEXT_CHILD_BYTES, WORD);
    uint64_t children = size ? database_follow(walk->meta, context + CONTEXT_CHILDREN, size) : 0;
    if (children)
        *array_push(&walk->pending) = (struct siblings){children, children + size, frame, position};
}

/* Returns where the next one starts. */
static uint64_t read_context(struct tree_walk *walk, uint64_t context, const struct siblings *siblings)
{
    struct database *meta = walk->meta;
    uint64_t end = context + CONTEXT_SIZE + WORD * database_number(meta, context + CONTEXT_WORDS, 1);
    if (end > siblings->end)
        database_reject(meta, context, "a context runs past its parent's children");
    struct frame_source source = read_source(meta, context, end);
    uint64_t type = database_number(meta, context + CONTEXT_TYPE, 1);
    bool is_called = database_number(meta, context + CONTEXT_RELATION, 1) != LEXICALLY_INSIDE;

    if (type == FUNCTION_CONTEXT || (type == INSTRUCTION_CONTEXT && is_called)) {
        if (type == FUNCTION_CONTEXT && !source.name)
            source.name = "<unknown function>";
        source.called_from = siblings->position;
        add_context(walk, context, add_frame(walk->tree, siblings->frame, &source), (struct source_line){0});
    } else {
        add_context(walk, context, siblings->frame,
                    source.position.file ? source.position : siblings->position);
    }
    return end;
}

static void read_entry_points(struct tree_walk *walk)
{
    struct database *meta = walk->meta;
    struct database_array entries =
        database_array(meta, database_section(meta, CONTEXTS_SECTION), 2, ENTRY_SIZE);
    for (uint32_t i = 0; i < entries.count; i++) {
        uint64_t entry = database_element(entries, i);
        const char *name = database_text(meta, entry + ENTRY_NAME);
        struct frame_source source = {.name = name ? name : "unknown entry"};
        add_context(walk, entry, add_frame(walk->tree, NO_FRAME, &source), (struct source_line){0});
    }
}

bool frame_tree_read(struct frame_tree *tree, struct database *meta, struct fault *fault)
{
    struct tree_walk walk = {.tree = tree, .meta = meta};
    map_put(&tree->by_context, 0, add_frame(tree, NO_FRAME, &(struct frame_source){0}));
    read_entry_points(&walk);
    while (walk.pending.count > 0) {
        struct siblings siblings = walk.pending.items[--walk.pending.count];
        for (uint64_t at = siblings.at; at < siblings.end && meta->fault.kind == FAULT_NONE;)
            at = read_context(&walk, at, &siblings);
    }
    array_free(&walk.pending);
    return database_ok(meta, fault);
}

void frame_tree_free(struct frame_tree *tree)
{
    array_free(&tree->frames);
    array_free(&tree->sources);
    map_free(&tree->by_context);
}

/* HPCToolkit puts a placeholder name in place of work that has no stack. */
static enum evt_class placeholder_class(const char *name)
{
    static const struct {
        const char *prefix;
        enum evt_class category;
    } placeholders[] = {
        {"<gpu kernel", EVT_CLASS_GPU_KERNEL}, {"<gpu copy", EVT_CLASS_COPY},
        {"<gpu memset", EVT_CLASS_COPY},       {"<gpu ", EVT_CLASS_GPU_API},
        {"<omp idle", EVT_CLASS_IDLE},         {"<no activity", EVT_CLASS_IDLE},
    };
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (text_starts_with(name, placeholders[i].prefix))
            return placeholders[i].category;
    /* OpenMP's other placeholders, such as "<omp overhead>", are states that enclose no work. As constructs
     * they would pass for a thread's only parallel regions. */
    return text_starts_with(name, "<omp ") && strstr(name, "wait") ? EVT_CLASS_OPENMP_WAIT : EVT_CLASS_USER;
}

uint32_t frame_define_region(const struct frame_tree *tree, struct import *import, uint32_t frame)
{
    const struct frame_source *source = &tree->sources.items[frame];
    const struct source_line *caller = &source->called_from;
    const char *module = source->module ? path_name(source->module) : "<unknown module>";
    char *address = source->name ? NULL : memory_printf("%s@0x%" PRIx64, module, source->address);
    char *site = caller->file ? memory_printf("%s:%" PRIu32, caller->file, caller->line) : NULL;
    const char *name = source->name ? source->name : address;
    uint32_t region = import_region(import, &(struct evt_region){.name = name,
                                                                 .category = placeholder_class(name),
                                                                 .file = source->position.file,
                                                                 .line = source->position.line,
                                                                 .module = source->module,
                                                                 .site = site});
    free(address);
    free(site);
    tree->frames.items[frame].region = region;
    return region;
}
