/* Finds a rank's neighbours in a communicator's topology. MPI is asked once, at the first neighbourhood
 * collective. */
#include "record/mpi/facts.h"

static void ask_grid(MPI_Comm handle, struct neighbours *neighbours)
{
    int dimensions;
    PMPI_Cartdim_get(handle, &dimensions);
    neighbours->source_count = neighbours->destination_count = 2 * dimensions;
    int *ranks = memory_zeroed(2 * (size_t)dimensions + 1, sizeof *ranks);
    neighbours->sources = neighbours->destinations = ranks;
    for (int dimension = 0; dimension < dimensions; dimension++, ranks += 2)
        PMPI_Cart_shift(handle, dimension, 1, &ranks[0], &ranks[1]);
}

static void ask_graph(MPI_Comm handle, int rank, struct neighbours *neighbours)
{
    int count;
    PMPI_Graph_neighbors_count(handle, rank, &count);
    neighbours->source_count = neighbours->destination_count = count;
    neighbours->sources = neighbours->destinations = memory_zeroed((size_t)count + 1, sizeof(int));
    PMPI_Graph_neighbors(handle, rank, count, neighbours->sources);
}

static void ask_distributed_graph(MPI_Comm handle, struct neighbours *neighbours)
{
    int in;
    int out;
    int is_weighted;
    PMPI_Dist_graph_neighbors_count(handle, &in, &out, &is_weighted);
    size_t all = (size_t)in + (size_t)out;
    int *ranks = memory_zeroed(2 * all + 1, sizeof *ranks);
    int *weights = ranks + all;
    PMPI_Dist_graph_neighbors(handle, in, ranks, weights, out, ranks + in, weights + in);
    *neighbours = (struct neighbours){
        .sources = ranks, .destinations = ranks + in, .source_count = in, .destination_count = out};
}

static char *list_sources(const struct comm *comm)
{
    struct output text;
    output_to_memory(&text);
    for (int i = 0; i < comm->neighbours.source_count; i++) {
        int64_t rank = world_rank(comm, comm->neighbours.sources[i]);
        if (rank != EVT_UNKNOWN)
            output_printf(&text, "%s%d", output_size(&text) ? "," : "", (int)rank);
    }
    return output_as_text(&text);
}

const struct neighbours *comm_neighbours(MPI_Comm handle, struct comm *comm)
{
    struct neighbours *neighbours = &comm->neighbours;
    if (neighbours->sources)
        return neighbours;
    int topology;
    PMPI_Topo_test(handle, &topology);
    if (topology == MPI_CART)
        ask_grid(handle, neighbours);
    else if (topology == MPI_GRAPH)
        ask_graph(handle, comm->own_rank, neighbours);
    else
        ask_distributed_graph(handle, neighbours);
    neighbours->source_list = list_sources(comm);
    neighbours->attribute = evt_define_name(process.trace, "sources");
    return neighbours;
}
