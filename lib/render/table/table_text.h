/* Writes the text form of tables. This is private to table_write.c. */
#ifndef EVT_RENDER_TABLE_TABLE_TEXT_H
#define EVT_RENDER_TABLE_TABLE_TEXT_H

#include "render/table/table_write.h"

/* Writes the table's rows. The first call also writes the findings, and a heading that is laid out to fit
 * those rows. */
void table_write_text(struct table_stream *stream, const struct table *table, bool is_whole);

#endif
