/* Defines the Fortran entry points of mpif.h, `use mpi` and `use mpi_f08`.
 *
 * The MPI library's binding converts the arguments and calls the C routine, where they are recorded. These
 * only say which routine that will be and where it was called from. Every Fortran argument is a pointer or a
 * string's length, so one signature as long as the longest passes them all on. */
#include <dlfcn.h>

#include "record/mpi/recorder.h"

#define PARAMETERS                                                                                           \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k,       \
        void *l, void *m, void *n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

typedef void binding(PARAMETERS);

struct entry_point {
    const char *symbol;
    enum routine routine;
    binding *_Atomic real;
};

static binding *find_binding(const char *symbol, const void *site)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    /* A library that was loaded later, as by Python, has its binding in a scope of its own. */
    Dl_info caller;
    if (!found && dladdr(site, &caller))
        found = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), symbol);
    binding *function;
    memcpy(&function, &found, sizeof function);
    return function;
}

static void forward(struct entry_point *entry, const void *site, PARAMETERS)
{
    if (!entry->real)
        entry->real = find_binding(entry->symbol, site);
    bool is_outermost = !calling.fortran_site;
    if (is_outermost) {
        calling.fortran_site = site;
        calling.fortran_routine = entry->routine;
    }
    entry->real(ARGUMENTS);
    if (is_outermost)
        calling.fortran_site = NULL;
}

#define ENTRY_POINT(Name, symbol)                                                                            \
    EXPORTED binding symbol;                                                                                 \
    void symbol(PARAMETERS)                                                                                  \
    {                                                                                                        \
        static struct entry_point entry = {#symbol, ROUTINE_##Name};                                         \
        forward(&entry, __builtin_return_address(0), ARGUMENTS);                                             \
    }
#define BY_HAND(Name, name)                                                                                  \
    ENTRY_POINT(Name, mpi_##name##_)                                                                         \
    ENTRY_POINT(Name, mpi_##name##_f08_) ENTRY_POINT(Name, mpi_##name##_f08ts_)
#define ROUTINE(Name, name, ...) BY_HAND(Name, name)
#define LARGE_FORM(Name, name, ...)                                                                          \
    ENTRY_POINT(Name, mpi_##name##_f08_large_) ENTRY_POINT(Name, mpi_##name##_f08ts_large_)

#include "record/routines.def"
