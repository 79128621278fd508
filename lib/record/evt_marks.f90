! Marks regions and loop iterations of your own for evt-record. Compile this file with your program; there is
! nothing to link (but -ldl before glibc 2.34). When the program is not being recorded, a mark costs two tests.
!
!     use evt_marks
!     call evt_region_begin('solve')
!     do step = 1, steps
!         call evt_iteration_begin('steps', step)
!         ...
!         call evt_iteration_end('steps', step)
!     end do
!     call evt_region_end('solve')
module evt_marks
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: evt_region_begin, evt_region_end, evt_iteration_begin, evt_iteration_end

    abstract interface
        subroutine mark_function(mark, name, number) bind(c)
            import :: c_int, c_char, c_long_long
            integer(c_int), value :: mark
            character(kind=c_char), intent(in) :: name(*)
            integer(c_long_long), value :: number
        end subroutine
    end interface

    interface
        type(c_funptr) function dlsym(handle, symbol) bind(c)
            import :: c_funptr, c_ptr, c_char
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: symbol(*)
        end function
    end interface

    ! Each thread looks for the recorder once.
    logical, save :: has_looked = .false.
    procedure(mark_function), pointer, save :: record => null()
    !$omp threadprivate(has_looked, record)

contains

    subroutine mark(kind, name, number)
        integer, intent(in) :: kind, number
        character(*), intent(in) :: name
        type(c_funptr) :: found
        if (.not. has_looked) then
            found = dlsym(c_null_ptr, 'evt_record_mark' // c_null_char)
            if (c_associated(found)) call c_f_procpointer(found, record)
            has_looked = .true.
        end if
        if (associated(record)) call record(int(kind, c_int), trim(name) // c_null_char, int(number, c_long_long))
    end subroutine

    subroutine evt_region_begin(name)
        character(*), intent(in) :: name
        call mark(0, name, 0)
    end subroutine

    subroutine evt_region_end(name)
        character(*), intent(in) :: name
        call mark(1, name, 0)
    end subroutine

    subroutine evt_iteration_begin(loop, number)
        character(*), intent(in) :: loop
        integer, intent(in) :: number
        call mark(2, loop, number)
    end subroutine

    subroutine evt_iteration_end(loop, number)
        character(*), intent(in) :: loop
        integer, intent(in) :: number
        call mark(3, loop, number)
    end subroutine
end module
