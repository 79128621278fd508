/* Distinguishes the files that our converters write from other tools' traces in the same formats. */
#ifndef EVT_FORMATS_COMMON_DETECT_OWN_OUTPUT_H
#define EVT_FORMATS_COMMON_DETECT_OWN_OUTPUT_H

#include "formats/common/detect/format.h"

/* `format` is the one that the file was found to have, or NULL. */
bool is_own_output(const struct candidate *candidate, const struct format *format);

#endif
