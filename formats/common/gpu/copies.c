#include "formats/common/gpu/copies.h"

#include "base/memory.h"

/* An A is an array on the device. */
const char *copy_direction(const char *name)
{
    static const char *const directions[][2] = {
        {"HtoD", "HtoD"},
        {"HtoA", "HtoD"},
        {"HostToDevice", "HtoD"},
        {"DtoH", "DtoH"},
        {"AtoH", "DtoH"},
        {"DeviceToHost", "DtoH"},
        {"DtoD", "DtoD"},
        {"DtoA", "DtoD"},
        {"AtoD", "DtoD"},
        {"AtoA", "DtoD"},
        {"DeviceToDevice", "DtoD"},
        {"HtoH", "HtoH"},
        {"PtoP", "PtoP"},
        {"Memset", "set"},
        {"H2D", "HtoD"},
        {"D2H", "DtoH"},
        {"D2D", "DtoD"},
        {"P2P", "PtoP"},
        {"FillBuffer", "set"},
        {"fillBuffer", "set"},
        {"HostToHost", "HtoH"},
        {"HOST_TO_DEVICE", "HtoD"},
        {"DEVICE_TO_HOST", "DtoH"},
        {"DEVICE_TO_DEVICE", "DtoD"},
        {"HOST_TO_HOST", "HtoH"},
    };
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (strstr(name, directions[i][0]))
            return directions[i][1];
    return NULL;
}
