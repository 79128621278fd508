! Rank 1 spends three times as long in `relax` as rank 0, inside marks, and rank 0 writes a file.
include 'evt_marks.f90'

module solver
contains
    subroutine relax(milliseconds)
        integer(8) :: start, now, rate
        call system_clock(start, rate)
        do
            do i = 1, 20000
                x = x * 0.5 + 1
            end do
            call system_clock(now)
            if ((now - start) * 1000 >= milliseconds * rate) exit
        end do
    end subroutine
end module

program uneven
    use mpi
    use evt_marks
    use solver
    integer :: rank, error, step, values(1000) = 0
    character(20) :: name = 'solve'
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    do step = 1, 3
        call evt_iteration_begin('steps', step)
        call evt_region_begin(name)
        call relax(30 + 60 * rank)
        call evt_region_end(name)
        call MPI_Barrier(MPI_COMM_WORLD, error)
        call evt_iteration_end('steps', step)
    end do
    if (rank == 0) then
        open (10, file='fortran.bin', access='stream')
        write (10) values
        close (10)
    end if
    call MPI_Finalize(error)
end program
