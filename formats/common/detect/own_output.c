#include "formats/common/detect/own_output.h"

#include "base/text/text.h"
#include "formats/chrome/dialect.h"
#include "formats/common/protobuf/wire.h"
#include "formats/cube/layout.h"
#include "formats/paraver/extrae.h"
#include "formats/perfetto/schema.h"

static bool opens_field(struct cursor *cursor, uint64_t number)
{
    return cursor_varint(cursor) == SIZED_TAG(number) && cursor_varint(cursor) > 0;
}

/* evt2perfetto begins with a packet that is compressed at zlib's fastest level. Perfetto's own service uses
 * the default level, whose header differs. */
static bool is_own_perfetto(const struct candidate *candidate)
{
    struct cursor cursor = cursor_over(candidate->head, candidate->head_size);
    return opens_field(&cursor, TRACE_PACKET) && opens_field(&cursor, PACKET_COMPRESSED_PACKETS) &&
           text_starts_with((const char *)cursor.at, "\x78\x01");
}

static bool is_own_cube(const struct candidate *candidate)
{
    return candidate->head_size >= TAR_BLOCK && text_equals(candidate->head + TAR_OWNER_AT, CUBE_OWN_MARK);
}

bool is_own_output(const struct candidate *candidate, const struct format *format)
{
    return (format && text_equals(format->name, "evt-csv")) || is_own_perfetto(candidate) ||
           (format && text_equals(format->name, "cube") && is_own_cube(candidate)) ||
           (format && text_equals(format->name, "paraver") && strstr(candidate->head, "\n" PARAVER_MARK)) ||
           text_starts_with(candidate->head,
                            "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"" DIALECT_MARK "\"");
}
