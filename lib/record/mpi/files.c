/* Records each access of MPI-IO with its file's name and, where that is cheap and safe to know, its offset in
 * bytes.
 *
 * MPI's own conversion of offsets divides by zero on an empty view, and ROMIO walks the whole file to find
 * the position in a view with holes. So offsets are worked out here, and only for views without holes. */
#include "base/text/text.h"
#include "record/mpi/facts.h"

struct file {
    uint32_t name;
    struct comm *comm;
    bool is_sequential; /* it has no offsets, and asking for one is an error */
    int64_t displacement;
    int64_t unit;             /* bytes in a step of the offset; 0 if the view has holes */
    bool is_position_at_hand; /* the view is a plain series of its elementary type */
};

static ARRAY(struct file) files;
static struct map files_by_handle;

static struct file look_up(MPI_File handle)
{
    lock_handles();
    uint32_t index = map_get(&files_by_handle, HANDLE_KEY(handle));
    struct file file = index == MAP_ABSENT ? (struct file){.name = EVT_NONE} : files.items[index];
    unlock_handles();
    return file;
}

static void store(MPI_File handle, struct file file)
{
    lock_handles();
    uint32_t index = map_number(&files_by_handle, HANDLE_KEY(handle));
    *array_at(&files, index) = file;
    unlock_handles();
}

void note_file_opened(struct call *call, MPI_Comm comm, MPI_File handle, const char *path, int mode)
{
    bool is_sequential = mode & MPI_MODE_SEQUENTIAL;
    store(handle, (struct file){.name = evt_define_name(process.trace, path),
                                .comm = comm_of_next(comm_find(comm), FOR_FILE, 0),
                                .is_sequential = is_sequential,
                                .unit = !is_sequential,
                                .is_position_at_hand = true});
    keep_file(call, handle);
    note_io(call, EVT_OPEN, EVT_UNKNOWN);
    note_management(call, comm);
}

static bool is_dense(MPI_Datatype type)
{
    MPI_Count lower_bound;
    MPI_Count extent;
    MPI_Count true_lower_bound;
    MPI_Count true_extent;
    PMPI_Type_get_extent_x(type, &lower_bound, &extent);
    PMPI_Type_get_true_extent_x(type, &true_lower_bound, &true_extent);
    return extent > 0 && extent == bytes_of(1, type) && true_extent == extent && lower_bound == 0 &&
           true_lower_bound == 0;
}

void note_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype elementary, MPI_Datatype layout,
               const char *representation)
{
    struct file file = look_up(handle);
    bool has_offsets = !file.is_sequential && text_equals(representation, "native") && is_dense(layout);
    file.displacement = displacement;
    file.unit = has_offsets ? bytes_of(1, elementary) : 0;
    file.is_position_at_hand = layout == elementary;
    store(handle, file);
}

static void keep(struct call *call, const struct file *file, MPI_Offset offset)
{
    call->file_name = file->name;
    call->file_offset = file->unit && offset >= 0 ? file->displacement + offset * file->unit : EVT_UNKNOWN;
    call->awaited.comm = file->comm;
}

void keep_offset(struct call *call, MPI_File handle, MPI_Offset offset)
{
    struct file file = look_up(handle);
    keep(call, &file, offset);
}

void keep_file(struct call *call, MPI_File handle)
{
    keep_offset(call, handle, EVT_UNKNOWN);
}

void keep_position(struct call *call, MPI_File handle)
{
    struct file file = look_up(handle);
    MPI_Offset position = EVT_UNKNOWN;
    if (file.unit && file.is_position_at_hand)
        PMPI_File_get_position(handle, &position);
    keep(call, &file, position);
}

/* MPI uses its handles again, which keeps the table small. */
void keep_closing_file(struct call *call, const MPI_File *handle)
{
    keep_file(call, handle ? *handle : MPI_FILE_NULL);
    if (handle)
        store(*handle, (struct file){.name = EVT_NONE});
}

void note_io(struct call *call, enum evt_io_operation operation, int64_t bytes)
{
    if (call->is_recorded)
        thread_add(call->thread, call->end, EVT_IO, call->file_name)->io =
            (struct evt_io){.operation = operation,
                            .bytes = bytes,
                            .offset = call->file_offset,
                            .duration = call->end - call->start};
}
