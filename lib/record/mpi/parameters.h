/* Gives the type of each parameter name in routines.def, and the macro that declares a list of them.
 * mpi.h declares the same functions, so the compiler checks every row. BY_FORM chooses between a
 * routine's usual form and its large-count form. */
#ifndef EVT_RECORD_PARAMETERS_H
#define EVT_RECORD_PARAMETERS_H

#define TYPE_OF_address MPI_Aint
#define TYPE_OF_addresses const MPI_Aint *
#define TYPE_OF_addresses2 const MPI_Aint *
#define TYPE_OF_buffer void *
#define TYPE_OF_comm MPI_Comm
#define TYPE_OF_comm2 MPI_Comm
#define TYPE_OF_count BY_FORM(int, MPI_Count)
#define TYPE_OF_count2 BY_FORM(int, MPI_Count)
#define TYPE_OF_count3 BY_FORM(int, MPI_Count)
#define TYPE_OF_counts const BY_FORM(int, MPI_Count) *
#define TYPE_OF_counts2 const BY_FORM(int, MPI_Count) *
#define TYPE_OF_data const void *
#define TYPE_OF_data2 const void *
#define TYPE_OF_elements MPI_Count
#define TYPE_OF_file MPI_File
#define TYPE_OF_flag int *
#define TYPE_OF_group MPI_Group
#define TYPE_OF_group2 MPI_Group
#define TYPE_OF_handler MPI_Errhandler
#define TYPE_OF_indices int *
#define TYPE_OF_info MPI_Info
#define TYPE_OF_kind int
#define TYPE_OF_kind2 int
#define TYPE_OF_label const char *
#define TYPE_OF_made MPI_Comm *
#define TYPE_OF_made_file MPI_File *
#define TYPE_OF_made_window MPI_Win *
#define TYPE_OF_message MPI_Message *
#define TYPE_OF_number int *
#define TYPE_OF_offset MPI_Offset
#define TYPE_OF_op MPI_Op
#define TYPE_OF_part int
#define TYPE_OF_part2 int
#define TYPE_OF_parts int
#define TYPE_OF_path const char *
#define TYPE_OF_peer int
#define TYPE_OF_peer2 int
#define TYPE_OF_places const BY_FORM(int, MPI_Aint) *
#define TYPE_OF_places2 const BY_FORM(int, MPI_Aint) *
#define TYPE_OF_request MPI_Request *
#define TYPE_OF_root int
#define TYPE_OF_size BY_FORM(int, MPI_Count) *
#define TYPE_OF_started MPI_Request
#define TYPE_OF_status MPI_Status *
#define TYPE_OF_tag int
#define TYPE_OF_tag2 int
#define TYPE_OF_type MPI_Datatype
#define TYPE_OF_type2 MPI_Datatype
#define TYPE_OF_type3 MPI_Datatype
#define TYPE_OF_types const MPI_Datatype *
#define TYPE_OF_types2 const MPI_Datatype *
#define TYPE_OF_unit BY_FORM(int, MPI_Aint)
#define TYPE_OF_window MPI_Win
#define TYPE_OF_words char **

/* DECLARE(count, comm) is "int count, MPI_Comm comm". */
#define DECLARE(...)                                                                                         \
    FOURTEENTH(__VA_ARGS__, D13, D12, D11, D10, D9, D8, D7, D6, D5, D4, D3, D2, D1, )(__VA_ARGS__)
#define FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, chosen, ...) chosen
#define D1(name) TYPE_OF_##name name
#define D2(name, ...) D1(name), D1(__VA_ARGS__)
#define D3(name, ...) D1(name), D2(__VA_ARGS__)
#define D4(name, ...) D1(name), D3(__VA_ARGS__)
#define D5(name, ...) D1(name), D4(__VA_ARGS__)
#define D6(name, ...) D1(name), D5(__VA_ARGS__)
#define D7(name, ...) D1(name), D6(__VA_ARGS__)
#define D8(name, ...) D1(name), D7(__VA_ARGS__)
#define D9(name, ...) D1(name), D8(__VA_ARGS__)
#define D10(name, ...) D1(name), D9(__VA_ARGS__)
#define D11(name, ...) D1(name), D10(__VA_ARGS__)
#define D12(name, ...) D1(name), D11(__VA_ARGS__)
#define D13(name, ...) D1(name), D12(__VA_ARGS__)

#endif
