/* Puts the recorder's sites and sampled addresses into words. */
#include <inttypes.h>

#include "analysis/merge/sites.h"
#include "analysis/merge/symbols.h"
#include "base/files/folder.h"
#include "base/text/text.h"

struct resolver_module {
    struct symbols *symbols; /* NULL if the module is gone or has changed */
};

static struct symbols *find_module(struct site_resolver *resolver, const struct evt_trace *trace,
                                   const char *path)
{
    uint32_t number = interner_add(&resolver->paths, path, strlen(path));
    if (number == resolver->modules.count) {
        char *key = site_module_key(path);
        bool is_unchanged = key && evt_find_metadata(trace, EVT_NONE, key);
        array_push(&resolver->modules)->symbols = is_unchanged ? symbols_open(path) : NULL;
        free(key);
    }
    return resolver->modules.items[number].symbols;
}

/* Cuts "/path/of/module+0x1a2b" down to the path. Returns false if the frame has another form. */
static bool look_up(struct site_resolver *resolver, const struct evt_trace *trace, char *frame,
                    uint64_t *offset, struct inlined_stack *places)
{
    char *plus = strrchr(frame, '+');
    if (frame[0] != '/' || !plus)
        return false;
    *plus = '\0';
    *offset = strtoull(plus + 1, NULL, 16);
    /* The offset is a return address; the call itself lies just before it. */
    *places = symbols_find(find_module(resolver, trace, frame), *offset - 1);
    return true;
}

static void write_frame(struct site_resolver *resolver, const struct evt_trace *trace, char *frame,
                        struct output *text)
{
    uint64_t offset;
    struct inlined_stack places;
    if (!look_up(resolver, trace, frame, &offset, &places)) {
        output_text(text, frame);
        return;
    }
    if (places.statement.function)
        output_printf(text, "%s at ", places.statement.function);
    if (places.statement.file)
        output_printf(text, "%s:%" PRIu32, path_name(places.statement.file), places.statement.line);
    else
        output_printf(text, "%s+0x%" PRIx64, path_name(frame), offset);
}

static char *resolve(struct site_resolver *resolver, const struct evt_trace *trace, const char *site)
{
    struct output text;
    output_to_memory(&text);
    char *copy = memory_printf("%s", site);
    for (char *rest = copy; rest; output_char(&text, rest ? '\n' : '\0'))
        write_frame(resolver, trace, strsep(&rest, "\n"), &text);
    free(copy);
    return (char *)text.buffer.items;
}

const char *site_resolve(struct site_resolver *resolver, const struct evt_trace *trace, const char *site)
{
    uint32_t number = interner_add(&resolver->sites, site, strlen(site));
    if (number == resolver->resolved.count) {
        char *resolved = resolve(resolver, trace, site);
        *array_push(&resolver->resolved) = resolved;
    }
    return resolver->resolved.items[number];
}

/* Code without a name is named after its module. */
static uint32_t define_function(struct evt_trace *to, const char *module,
                                const struct source_position *function)
{
    char *unnamed = memory_printf("(in %s)", module);
    uint32_t id =
        evt_define_region(to, &(struct evt_region){.name = function->function ? function->function : unnamed,
                                                   .group = SAMPLED_GROUP,
                                                   .file = function->file ? path_name(function->file) : NULL,
                                                   .line = function->line,
                                                   .module = module});
    free(unnamed);
    return id;
}

/* clang turns OpenMP constructs into functions with such names. The constructs' own regions are more
 * informative. */
static bool is_openmp_body(const char *function)
{
    return function && (text_starts_with(function, ".omp_") || strstr(function, ".omp_outlined"));
}

static void define_functions(struct site_resolver *resolver, const struct evt_trace *trace,
                             const struct evt_region *sampled, struct evt_trace *to)
{
    char *frame = memory_printf("%s", sampled->site);
    uint64_t offset;
    struct inlined_stack places;
    if (!look_up(resolver, trace, frame, &offset, &places)) {
        *array_push(&resolver->functions) = evt_define_region(to, sampled);
        places.count = 0;
    }
    for (size_t i = 0; i < places.count; i++)
        if (!is_openmp_body(places.functions[i].function))
            *array_push(&resolver->functions) = define_function(to, path_name(frame), &places.functions[i]);
    *array_push(&resolver->functions) = EVT_NONE;
    free(frame);
}

const uint32_t *site_functions(struct site_resolver *resolver, const struct evt_trace *trace,
                               const struct evt_region *sampled, struct evt_trace *to)
{
    const char *key = *sampled->site ? sampled->site : sampled->name;
    uint32_t number = interner_add(&resolver->addresses, key, strlen(key));
    if (number == resolver->first_functions.count) {
        *array_push(&resolver->first_functions) = resolver->functions.count;
        define_functions(resolver, trace, sampled, to);
    }
    return &resolver->functions.items[resolver->first_functions.items[number]];
}

void site_resolver_free(struct site_resolver *resolver)
{
    for (size_t i = 0; i < resolver->modules.count; i++)
        symbols_close(resolver->modules.items[i].symbols);
    for (size_t i = 0; i < resolver->resolved.count; i++)
        free(resolver->resolved.items[i]);
    array_free(&resolver->modules);
    array_free(&resolver->resolved);
    array_free(&resolver->functions);
    array_free(&resolver->first_functions);
    interner_free(&resolver->paths);
    interner_free(&resolver->sites);
    interner_free(&resolver->addresses);
}
