/* Looks call sites up in the symbols and debugging information of their modules. */
#include <inttypes.h>

#include "analysis/merge/sites.h"
#include "base/files/folder.h"
#include "base/text/text.h"
#include "optional_libraries.h"

#if HAVE_LIBDW
#include <elfutils/libdwfl.h>

/* The C++ runtime's demangler, from the Itanium ABI. */
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

struct resolver_module {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be used */
};

static struct resolver_module open_module(const struct evt_trace *trace, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct resolver_module opened = {0};
    char *key = site_module_key(path);
    if (key && evt_find_metadata(trace, EVT_NONE, key)) {
        opened.session = memory_checked(dwfl_begin(&callbacks));
        opened.module = dwfl_report_elf(opened.session, path, path, -1, 0, true);
        dwfl_report_end(opened.session, NULL, NULL);
    }
    free(key);
    return opened;
}

static void close_module(struct resolver_module *module)
{
    dwfl_end(module->session);
}

/* Writes "FUNCTION at " and "FILE:LINE", as far as they are known. Returns whether the line was. */
static bool describe_address(struct output *text, const struct resolver_module *module, uint64_t address)
{
    if (!module->module)
        return false;
    const char *symbol = dwfl_module_addrname(module->module, address);
    if (symbol) {
        char *readable = text_starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
        output_printf(text, "%s at ", readable ? readable : symbol);
        free(readable);
    }
    int number = 0;
    Dwfl_Line *line = dwfl_module_getsrc(module->module, address);
    const char *file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (file)
        output_printf(text, "%s:%d", path_name(file), number);
    return file != NULL;
}

#else
/* Without libdw every frame keeps its module and offset, which addr2line can look up. */
struct resolver_module {
    char unused;
};

static struct resolver_module open_module(const struct evt_trace *trace, const char *path)
{
    (void)trace, (void)path;
    return (struct resolver_module){0};
}

static void close_module(struct resolver_module *module)
{
    (void)module;
}

static bool describe_address(struct output *text, const struct resolver_module *module, uint64_t address)
{
    (void)text, (void)module, (void)address;
    return false;
}
#endif

static const struct resolver_module *find_module(struct site_resolver *resolver,
                                                 const struct evt_trace *trace, const char *path)
{
    uint32_t number = interner_add(&resolver->paths, path, strlen(path));
    if (number == resolver->modules.count)
        *array_push(&resolver->modules) = open_module(trace, path);
    return &resolver->modules.items[number];
}

static void write_frame(struct output *text, const struct resolver_module *module, const char *path,
                        uint64_t offset)
{
    /* The offset is a return address; the call itself lies just before it. */
    if (!describe_address(text, module, offset - 1))
        output_printf(text, "%s+0x%" PRIx64, path_name(path), offset);
}

static char *resolve(struct site_resolver *resolver, const struct evt_trace *trace, const char *site)
{
    struct output text;
    output_to_memory(&text);
    char *copy = memory_printf("%s", site);
    for (char *rest = copy; rest; output_char(&text, rest ? '\n' : '\0')) {
        char *frame = strsep(&rest, "\n");
        char *plus = strrchr(frame, '+');
        if (frame[0] == '/' && plus) {
            *plus = '\0';
            write_frame(&text, find_module(resolver, trace, frame), frame, strtoull(plus + 1, NULL, 16));
        } else {
            output_text(&text, frame);
        }
    }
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

void site_resolver_free(struct site_resolver *resolver)
{
    for (size_t i = 0; i < resolver->modules.count; i++)
        close_module(&resolver->modules.items[i]);
    for (size_t i = 0; i < resolver->resolved.count; i++)
        free(resolver->resolved.items[i]);
    array_free(&resolver->modules);
    array_free(&resolver->resolved);
    interner_free(&resolver->paths);
    interner_free(&resolver->sites);
}
