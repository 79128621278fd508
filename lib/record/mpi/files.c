/* MPI-IO: each access with its file's name and its offset in bytes. */
#include "record/mpi/facts.h"

static struct map names_by_file;

void file_remember(MPI_File file, const char *path)
{
    uint32_t name = evt_define_name(process.trace, path);
    lock_handles();
    map_put(&names_by_file, HANDLE_KEY(file), name);
    unlock_handles();
}

void file_forget(MPI_File file)
{
    lock_handles();
    map_remove(&names_by_file, HANDLE_KEY(file));
    unlock_handles();
}

void keep_file(struct call *call, MPI_File file)
{
    lock_handles();
    uint32_t name = map_get(&names_by_file, HANDLE_KEY(file));
    unlock_handles();
    call->file_name = name == MAP_ABSENT ? EVT_NONE : name;
    call->file_offset = EVT_UNKNOWN;
}

void keep_offset(struct call *call, MPI_File file, MPI_Offset offset)
{
    keep_file(call, file);
    MPI_Offset bytes;
    if (call->file_name != EVT_NONE && offset >= 0 &&
        PMPI_File_get_byte_offset(file, offset, &bytes) == MPI_SUCCESS)
        call->file_offset = bytes;
}

void keep_position(struct call *call, MPI_File file)
{
    keep_file(call, file);
    MPI_Offset position;
    if (call->file_name != EVT_NONE && PMPI_File_get_position(file, &position) == MPI_SUCCESS)
        keep_offset(call, file, position);
}

void note_io(struct call *call, enum evt_io_operation operation, int64_t bytes)
{
    if (call->track)
        evt_add(call->track, call->end, EVT_IO, call->file_name)->io =
            (struct evt_io){.operation = operation,
                            .bytes = bytes,
                            .offset = call->file_offset,
                            .duration = call->end - call->start};
}
