#include "analysis/merge/symbols.h"

#include "optional_libraries.h"

#if HAVE_LIBDW

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>

#include "base/number.h"
#include "base/text/text.h"

/* The C++ runtime's demangler, from the Itanium ABI. */
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

/* Code that belongs to a symbol, to a compilation unit, or to a function of that unit. */
struct range {
    uint64_t start, end;
    const char *name;
    Dwarf_Die die;
    bool is_opened; /* for a unit, whether its functions have been listed */
};

struct ranges {
    struct range *items;
    size_t count, capacity;
};

/* libdw searches symbols one by one, and it finds units only through a table that clang does not write. So
 * both are kept here in sorted arrays. */
struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf_Addr bias;
    struct ranges names, units, functions;
    struct arena texts;
};

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start || !a->name || !b->name)
        return COMPARE(a->start, b->start);
    /* If a function has two names, the one that sorts last is used. That is the shorter, because "write" is
     * plainer than "__libc_write". */
    return strlen(a->name) != strlen(b->name) ? COMPARE(strlen(b->name), strlen(a->name))
                                              : strcmp(b->name, a->name);
}

static struct range *range_at(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}

/* The linker gives the address 0 to code that it has dropped. */
static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 0 && start < end)
            *array_push(ranges) = (struct range){start, end, .die = *die};
}

static void list_names(struct symbols *symbols)
{
    int count = dwfl_module_getsymtab(symbols->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            *array_push(&symbols->names) = (struct range){address, address + symbol.st_size, name};
    }
    array_sort(&symbols->names, by_start);
}

struct symbols *symbols_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct symbols *symbols = memory_zeroed(1, sizeof *symbols);
    errno = 0; /* libdw answers "not found" when it runs out of memory */
    symbols->session = memory_checked(dwfl_begin(&callbacks));
    symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    memory_check_errno();
    if (!symbols->module) {
        symbols_close(symbols);
        return NULL;
    }
    list_names(symbols);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(symbols->module, unit, &symbols->bias));)
        add_ranges(&symbols->units, unit);
    memory_check_errno();
    array_sort(&symbols->units, by_start);
    return symbols;
}

/* A compiler's copies of a function, such as solve.constprop.0 or solve.cold, get the function's name. Its
 * OpenMP regions keep their own names. */
static const char *readable(struct symbols *symbols, const char *name)
{
    static const char *const copies[] = {".constprop", ".isra", ".part", ".cold", ".lto_priv", "@"};
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const char *ending = strstr(name, copies[i]);
        size = ending ? min_size(size, (size_t)(ending - name)) : size;
    }
    const char *plain = arena_copy(&symbols->texts, name, size);
    char *demangled = text_starts_with(plain, "_Z") ? demangle(plain, NULL, NULL, NULL) : NULL;
    if (demangled)
        plain = arena_copy(&symbols->texts, demangled, strlen(demangled));
    free(demangled);
    return plain;
}

static struct source_position definition_of(struct symbols *symbols, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!name || !text_starts_with(name, "_Z"))
        name = dwarf_diename(function);
    int line = 0;
    dwarf_decl_line(function, &line);
    return (struct source_position){name ? readable(symbols, name) : NULL, dwarf_decl_file(function),
                                    (uint32_t)line};
}

static int add_function(Dwarf_Die *function, void *ranges)
{
    add_ranges(ranges, function);
    return DWARF_CB_OK;
}

static struct range *function_at(struct symbols *symbols, struct range *unit, uint64_t address)
{
    struct range *function = range_at(&symbols->functions, address);
    if (function || unit->is_opened)
        return function;
    unit->is_opened = true;
    dwarf_getfuncs(&unit->die, add_function, &symbols->functions, 0);
    array_sort(&symbols->functions, by_start);
    return range_at(&symbols->functions, address);
}

/* Goes down through the blocks and inlined calls that hold the address. */
static void add_inlined(struct symbols *symbols, Dwarf_Die scope, uint64_t address,
                        struct inlined_stack *places)
{
    for (int status = dwarf_child(&scope, &scope); status == 0 && places->count < MOST_INLINED;) {
        if (dwarf_haspc(&scope, address) != 1) {
            status = dwarf_siblingof(&scope, &scope);
            continue;
        }
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            places->functions[places->count++] = definition_of(symbols, &scope);
        status = dwarf_child(&scope, &scope);
    }
}

struct inlined_stack symbols_find(struct symbols *symbols, uint64_t address)
{
    struct inlined_stack places = {.count = 1};
    if (!symbols)
        return places;
    errno = 0;
    uint64_t in_unit = address - symbols->bias;
    struct range *unit = range_at(&symbols->units, in_unit);
    struct range *function = unit ? function_at(symbols, unit, in_unit) : NULL;
    if (function) {
        places.functions[0] = definition_of(symbols, &function->die);
        add_inlined(symbols, function->die, in_unit, &places);
    }
    /* If a C++ function has no linkage, only its symbol has the full name. */
    const struct range *symbol = range_at(&symbols->names, address);
    if (symbol && (!places.functions[0].function || text_starts_with(symbol->name, "_Z")))
        places.functions[0].function = readable(symbols, symbol->name);
    int number = 0;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, in_unit) : NULL;
    dwarf_lineno(line, &number);
    places.statement =
        (struct source_position){places.functions[places.count - 1].function,
                                 number ? dwarf_linesrc(line, NULL, NULL) : NULL, (uint32_t)number};
    memory_check_errno();
    return places;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    array_free(&symbols->names);
    array_free(&symbols->units);
    array_free(&symbols->functions);
    arena_free(&symbols->texts);
    free(symbols);
}

#else

struct symbols *symbols_open(const char *path)
{
    (void)path;
    return NULL;
}

struct inlined_stack symbols_find(struct symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return (struct inlined_stack){.count = 1};
}

void symbols_close(struct symbols *symbols)
{
    (void)symbols;
}

#endif
