/* The value of an attribute as text, for tables that have a row for each value. */
#ifndef EVT_ENGINE_ATTRIBUTE_TEXT_H
#define EVT_ENGINE_ATTRIBUTE_TEXT_H

#include <inttypes.h>
#include <stdio.h>

#include "base/text/text.h"
#include "evt/block.h"

/* The text lies in the block, or for a number in `room`. */
static inline const char *attribute_text(const struct evt_block *block, const struct evt_record *attribute,
                                         struct number_text *room)
{
    struct evt_value value = evt_fields(block, attribute)->value;
    if (!evt_is_number(value))
        return evt_text(block, value);
    if (value.type == EVT_REAL)
        *room = text_real(evt_number(value));
    else if (value.type == EVT_UNSIGNED)
        snprintf(room->text, sizeof room->text, "%" PRIu64, (uint64_t)value.bits);
    else
        *text_put_integer(room->text, value.bits) = '\0';
    return room->text;
}

#endif
