/* Finds the direction of a GPU copy from the names that profilers give to it. */
#ifndef EVT_FORMATS_COMMON_GPU_COPIES_H
#define EVT_FORMATS_COMMON_GPU_COPIES_H

/* Returns "HtoD", "DtoH", "DtoD", "HtoH", "PtoP" or "set", for a name such as "Memcpy HtoD (Pageable ->
 * Device)" or "MEMORY_COPY_HOST_TO_DEVICE". Returns NULL if the name does not tell. */
const char *copy_direction(const char *name);

#endif
