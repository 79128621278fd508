/* The MPI functions that Vapro knows, by its ids. */
#ifndef EVT_FORMATS_VAPRO_FUNCTIONS_H
#define EVT_FORMATS_VAPRO_FUNCTIONS_H

#include <stdint.h>

enum { VAPRO_OTHER = -1, VAPRO_INIT = 0, VAPRO_PROBE = 999 };

/* Returns the name of the function with this id. The caller frees it. */
char *vapro_function_name(int64_t function);

#endif
