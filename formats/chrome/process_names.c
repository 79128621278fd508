#include "formats/chrome/process_names.h"

#include "base/text/decimal.h"
#include "base/text/text.h"

/* Reads a prefix and a device's number. Returns the text after them, or NULL. */
static const char *after_device(const char *name, const char *prefix, uint32_t *device)
{
    uint64_t number;
    if (!name || !text_starts_with(name, prefix))
        return NULL;
    const char *rest = decimal_unsigned(name + strlen(prefix), name + strlen(name), &number);
    if (!rest || number >= UINT16_MAX)
        return NULL;
    *device = (uint32_t)number;
    return rest;
}

/* TensorFlow 1 lists each stream, then all of them once more, and the host's operators under "/job:". */
static enum process_kind tensorflow_kind(const char *name, const char *rest)
{
    if (text_starts_with(name, "/job:"))
        return PROCESS_PLAIN;
    if (text_starts_with(rest, "/stream:all") || text_starts_with(rest, "/memcpy"))
        return PROCESS_NO_WORK;
    return text_starts_with(rest, "/stream:") ? PROCESS_KERNELS : PROCESS_XLA_GPU;
}

enum process_kind process_kind_named(const char *name, uint32_t *device)
{
    const char *rest = after_device(strstr(name, "/device:GPU:"), "/device:GPU:", device);
    if (rest)
        return tensorflow_kind(name, rest);
    if (after_device(strstr(name, "/device:TPU:"), "/device:TPU:", device))
        return PROCESS_XLA_TPU;
    if (after_device(name, "GPU Barriers", device))
        return PROCESS_NO_WORK;
    if (after_device(name, "GPU", device))
        return PROCESS_KERNELS;
    if (text_equals(name, "COPY"))
        return PROCESS_COPIES;
    if (strstr(name, "/host:CPU"))
        return PROCESS_XLA_HOST;
    bool is_api = text_starts_with(name, "CPU ") && text_ends_with(name, " API");
    return is_api || text_equals(name, "Markers and Ranges") ? PROCESS_ROCPROF_API : PROCESS_PLAIN;
}

enum thread_content thread_content_of(enum process_kind kind, const char *thread_name)
{
    switch (kind) {
    case PROCESS_KERNELS:
        return HOLDS_GPU_WORK;
    case PROCESS_COPIES:
        return HOLDS_COPIES;
    case PROCESS_XLA_GPU:
        return !thread_name || text_starts_with(thread_name, "Stream") ? HOLDS_GPU_WORK : HOLDS_SUMMARIES;
    case PROCESS_XLA_TPU:
        return thread_name && text_equals(thread_name, "XLA Ops") ? HOLDS_GPU_WORK : HOLDS_SUMMARIES;
    case PROCESS_XLA_HOST:
        return HOLDS_XLA_CALLS;
    case PROCESS_NO_WORK:
        return HOLDS_SUMMARIES;
    default:
        return HOLDS_ANYTHING;
    }
}
