#include "base/fault.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fault_set(struct fault *fault, enum fault_kind kind, const char *format, ...)
{
    if (fault->kind != FAULT_NONE)
        return;
    fault->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->text, sizeof fault->text, format, arguments);
    va_end(arguments);
}

void fault_set_at(struct fault *fault, const char *name, const char *unit, uint64_t place, const char *format,
                  ...)
{
    char cause[sizeof fault->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fault_set(fault, FAULT_INPUT, "%s: %s %" PRIu64 ": %s", name, unit, place, cause);
}

void fault_set_errno(struct fault *fault, const char *name)
{
    fault_set(fault, FAULT_INPUT, "%s: %s", name, strerror(errno));
}

bool fault_forward(struct fault *fault, const struct fault *kept)
{
    if (kept->kind != FAULT_NONE && fault->kind == FAULT_NONE)
        *fault = *kept;
    return kept->kind == FAULT_NONE;
}
