/* The text form of tables. Private to table_write.c. */
#ifndef EVT_RENDER_TABLE_TABLE_TEXT_H
#define EVT_RENDER_TABLE_TABLE_TEXT_H

#include "render/table/table_write.h"

/* Writes the table's rows; the first time, after its findings and a heading that is laid out for them. */
void table_write_text(struct table_stream *stream, const struct table *table, bool is_whole);

#endif
