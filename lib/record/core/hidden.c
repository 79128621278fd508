/* This function has a file of its own because the library of --io links it too. */
#include <dlfcn.h>

#include "record/core/process.h"

any_function *find_hidden_function(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    if (!address)
        dlerror(); /* the program must not find our failure there */
    any_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}
