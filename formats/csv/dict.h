/* Reads the entries of a Python dict as repr() prints it: {'receiver': 1, 'communicator': 'Comm 1', 'args':
 * [1, 2]}. */
#ifndef EVT_FORMATS_CSV_DICT_H
#define EVT_FORMATS_CSV_DICT_H

#include "formats/csv/rows.h"

/* The key and the value point into the dict and are not NUL-ended. Strings lose their quotes; all else stays
 * as it is written. */
struct dict_entry {
    struct cell key, value;
    bool is_string;
};

/* Start with `at` on the opening brace. It fails, without setting a fault, if the text is not such a dict. */
enum step dict_next(const char **at, struct dict_entry *entry);

#endif
