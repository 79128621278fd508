#include "formats/common/gpu/copies.h"

#include "base/memory.h"

/* An array, which CUDA shortens to A, lies on the device. */
const char *copy_direction(const char *name)
{
    enum { MOST_SPELLINGS = 11 };
    static const char *const spellings[][MOST_SPELLINGS] = {
        {"HtoD", "HtoA", "H2D", "HostToDevice", "HOST_TO_DEVICE", "Host-to-Device", "Host-to-Array"},
        {"DtoH", "AtoH", "D2H", "DeviceToHost", "DEVICE_TO_HOST", "Device-to-Host", "Array-to-Host"},
        {"DtoD", "DtoA", "AtoD", "AtoA", "D2D", "DeviceToDevice", "DEVICE_TO_DEVICE", "Device-to-",
         "Array-to-"},
        {"HtoH", "HostToHost", "HOST_TO_HOST", "Host-to-Host"},
        {"PtoP", "P2P", "Peer-to-Peer"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (const char *const *spelling = spellings[i]; *spelling; spelling++)
            if (strstr(name, *spelling))
                return spellings[i][0];
    return strstr(name, "Memset") || strcasestr(name, "FillBuffer") || strstr(name, "_FILL") ? "set" : NULL;
}
