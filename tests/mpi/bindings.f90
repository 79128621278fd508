! One exchange through each Fortran binding: 4 bytes by `use mpi`, 8 by `use mpi_f08`.
subroutine classic(other)
  use mpi
  implicit none
  integer :: other, value, error, counts(2), places(2), all(2)
  value = 0
  counts = 1
  places = [0, 1]
  call MPI_Sendrecv_replace(value, 1, MPI_INTEGER, other, 1, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Allgatherv(value, 1, MPI_INTEGER, all, counts, places, MPI_INTEGER, MPI_COMM_WORLD, error)
end subroutine

program bindings
  use mpi_f08
  implicit none
  integer :: rank, sent(2), received(2)
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call classic(1 - rank)
  sent = rank
  call MPI_Irecv(received, 2, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, request)
  call MPI_Send(sent, 2, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
