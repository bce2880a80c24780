! A simulation that finds its storms as it runs. Each rank has a band of latitudes, with a halo round it.
!
!     mpifort $(pkg-config --variable=fortran_module climseg) in_situ.f90 $(pkg-config --libs climseg) -o in_situ
!     mpiexec -n 3 ./in_situ MODEL weather.bin masks.bin
!
! In the place of real dynamics, it replays a file of plain numbers: the counts of longitudes, latitudes and steps;
! the longitudes and latitudes; and then each step's fields, in the order of the model's channels. masks.bin gets a
! byte for each point of each step.
program in_situ
  use, intrinsic :: iso_fortran_env
  use mpi_f08
  use climseg
  implicit none

  type(climseg_model) :: model
  type(MPI_File) :: masks
  character(4096) :: paths(3)
  real(real64), allocatable, target :: lon(:), lat(:)
  real(real32), allocatable, target :: fields(:, :, :)
  integer(int8), allocatable :: labels(:, :)
  integer(int32) :: width, height, steps
  integer(int64) :: start, plane
  integer :: rank, ranks, first, last, weather, step, k, status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  do k = 1, 3
    call get_command_argument(k, paths(k))
  end do

  call model%open(paths(1:1), status, comm=MPI_COMM_WORLD%MPI_VAL, log_unit=output_unit)
  call check(status)

  ! The simulation's own state.
  open (newunit=weather, file=paths(2), access='stream', action='read', status='old')
  read (weather) width, height, steps
  allocate (lon(width), lat(height))
  read (weather) lon, lat
  inquire (weather, pos=start)
  first = height*rank/ranks + 1
  last = height*(rank + 1)/ranks
  allocate (fields(0:width + 1, first - 1:last + 1, model%channel_count()), labels(width, first:last))

  ! Tell climseg once where it lies.
  call model%add('lon', 'lon', lon)
  call model%add('lat', 'lat', lat(first:last))
  do k = 1, model%channel_count()
    call model%add(model%channel(k), 'lon lat', fields(1:width, first:last, k))
  end do
  call model%bind(status)
  call check(status)

  call MPI_File_open(MPI_COMM_WORLD, trim(paths(3)), MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, masks)
  do step = 1, steps
    do k = 1, model%channel_count()
      plane = (step - 1)*model%channel_count() + k - 1
      read (weather, pos=start + 4*(plane*height + first - 1)*width) fields(1:width, first:last, k)
    end do
    call model%predict(labels, status)
    call check(status)
    call MPI_File_write_at_all(masks, (int(step - 1, MPI_OFFSET_KIND)*height + first - 1)*width, labels, &
                               size(labels), MPI_INTEGER1, MPI_STATUS_IGNORE)
  end do

  call MPI_File_close(masks)
  call model%close()
  deallocate (lon, lat, fields, labels)
  call MPI_Finalize()

contains

  subroutine check(outcome)
    use, intrinsic :: iso_c_binding, only: c_int
    integer, intent(in) :: outcome
    integer(c_int) :: seconds_left
    interface
      integer(c_int) function c_sleep(seconds) bind(c, name='sleep')
        import :: c_int
        integer(c_int), value :: seconds
      end function
    end interface
    if (outcome == CLIMSEG_OK) return
    write (error_unit, '(2a)') 'in_situ: ', climseg_error()
    flush (error_unit)
    seconds_left = c_sleep(1_c_int) ! or the launcher may end the job before it has passed the message on
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

end program
