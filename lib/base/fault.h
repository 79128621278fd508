/* Errors are values. A function that can fail returns false, and says why in the caller's fault. */
#ifndef EVT_BASE_FAULT_H
#define EVT_BASE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum fault_kind { FAULT_NONE, FAULT_INPUT, FAULT_USAGE };

/* A fault starts zeroed. It keeps the first cause that it is given, because later ones usually follow from
 * that. */
struct fault {
    enum fault_kind kind;
    char text[2048];
};

/* An iterator returns one of these. */
enum step { STEP_FAILED = -1, STEP_END = 0, STEP_ITEM = 1 };

void fault_set(struct fault *fault, enum fault_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Sets the text "NAME: UNIT PLACE: cause", where the unit is "byte", "line" or the like. */
void fault_set_at(struct fault *fault, const char *name, const char *unit, uint64_t place, const char *format,
                  ...) PRINTF_LIKE(5);

/* Sets the text "NAME: cause", with the system's words for errno as the cause. */
void fault_set_errno(struct fault *fault, const char *name);

/* Passes on a fault that an object kept for later. Returns true if there was none. */
bool fault_forward(struct fault *fault, const struct fault *kept);

/* These set the fault and give false, so that a function can end with `return failf(fault, ...)`. */
#define failf(fault, ...) (fault_set(fault, FAULT_INPUT, __VA_ARGS__), false)
#define fail_usage(fault, ...) (fault_set(fault, FAULT_USAGE, __VA_ARGS__), false)
#define fail_at_byte(fault, name, ...) (fault_set_at(fault, name, "byte", __VA_ARGS__), false)
#define fail_at_line(fault, name, ...) (fault_set_at(fault, name, "line", __VA_ARGS__), false)
#define fail_errno(fault, name) (fault_set_errno(fault, name), false)

#endif
