! climseg for Fortran 2008. Compile this file with your model, and link with -lclimseg.
!
! It follows climseg.h, but dimensions are named in Fortran's order and steps count from 1.
module climseg
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: climseg_model, climseg_error

  integer, parameter, public :: CLIMSEG_OK = 0, CLIMSEG_FAILED = 1, CLIMSEG_INVALID = 2, &
                                CLIMSEG_NO_MEMORY = 3, CLIMSEG_BROKEN = 4
  integer(c_int), parameter :: FLOAT32 = 1, FLOAT64 = 2

  type, bind(c) :: c_array
    type(c_ptr) :: name, dimensions, shape, strides
    integer(c_int) :: element
    type(c_ptr) :: values, attributes
    type(c_funptr) :: reader
    type(c_ptr) :: context
  end type

  type, bind(c) :: c_description
    integer(c_int) :: channel_count, class_count
    type(c_ptr) :: channels, units, classes
    integer(c_int) :: window
  end type

  type, bind(c) :: c_layout
    integer(c_int64_t) :: steps
    integer(c_int) :: height, width
  end type

  ! Texts that each end with a NUL, and a list of their addresses that ends with NULL.
  type :: c_texts
    character(kind=c_char), allocatable :: letters(:)
    type(c_ptr), allocatable :: addresses(:)
  end type

  type :: added_array
    type(c_texts) :: name, dimensions, attributes
    integer(c_int64_t) :: shape(3), strides(3)
    integer(c_int) :: element
    type(c_ptr) :: values
    logical :: has_rank ! as many as it has names of dimensions
    type(added_array), pointer :: earlier => null()
  end type

  type :: climseg_model
    private
    type(c_ptr) :: handle = c_null_ptr
    type(added_array), pointer :: added => null()
    integer, pointer :: log_unit => null()
    integer :: width = 0, height = 0
  contains
    procedure :: open => open_model, bind => bind_arrays, predict, close => close_model
    procedure :: channel_count, channel, class_count, class_name
    generic :: add => add_1s, add_2s, add_3s, add_1d, add_2d, add_3d
    procedure, private :: add_1s, add_2s, add_3s, add_1d, add_2d, add_3d
  end type

  interface
    integer(c_int) function c_open(model, paths, options, log, context) bind(c, name='climseg_open')
      import
      type(c_ptr), intent(out) :: model
      type(c_ptr), intent(in) :: paths(*), options(*)
      type(c_funptr), value :: log
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_mpi_open(model, comm, paths, options, log, context) &
        bind(c, name='climseg_mpi_open_fortran')
      import
      type(c_ptr), intent(out) :: model
      integer(c_int), value :: comm
      type(c_ptr), intent(in) :: paths(*), options(*)
      type(c_funptr), value :: log
      type(c_ptr), value :: context
    end function

    type(c_ptr) function c_describe(model) bind(c, name='climseg_describe')
      import
      type(c_ptr), value :: model
    end function

    integer(c_int) function c_bind(model, arrays, count, layout) bind(c, name='climseg_bind')
      import
      type(c_ptr), value :: model
      type(c_array), intent(in) :: arrays(*)
      integer(c_int), value :: count
      type(c_ptr), intent(out) :: layout
    end function

    integer(c_int) function c_predict(model, step, labels, probabilities) bind(c, name='climseg_predict')
      import
      type(c_ptr), value :: model, labels, probabilities
      integer(c_int64_t), value :: step
    end function

    subroutine c_close(model) bind(c, name='climseg_close')
      import
      type(c_ptr), value :: model
    end subroutine

    type(c_ptr) function c_error() bind(c, name='climseg_error')
      import
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

  ! The message of a failure that this module has found itself, or blank.
  character(200) :: own_error = ''
  !$omp threadprivate(own_error)

contains

  ! Why the last failed call failed.
  function climseg_error() result(text)
    character(:), allocatable :: text
    text = trim(own_error)
    if (text == '') text = from_c(c_error())
  end function

  ! With `comm`, this call and bind, predict and close are collective. For mpi_f08, pass comm%MPI_VAL.
  subroutine open_model(self, paths, status, options, comm, log_unit)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: paths(:)
    integer, intent(out) :: status
    character(*), intent(in), optional :: options(:)
    integer, intent(in), optional :: comm, log_unit
    type(c_texts), target :: c_paths, c_options
    type(c_funptr) :: log
    type(c_ptr) :: context
    call self%close()
    own_error = ''
    call to_c(c_paths, paths)
    call to_c(c_options, options)
    log = c_null_funptr
    context = c_null_ptr
    if (present(log_unit)) then
      allocate (self%log_unit, source=log_unit)
      log = c_funloc(write_line)
      context = c_loc(self%log_unit)
    end if
    if (present(comm)) then
      status = c_mpi_open(self%handle, int(comm, c_int), c_paths%addresses, c_options%addresses, log, context)
    else
      status = c_open(self%handle, c_paths%addresses, c_options%addresses, log, context)
    end if
  end subroutine

  subroutine close_model(self)
    class(climseg_model), intent(inout) :: self
    call c_close(self%handle)
    call forget_added(self)
    if (associated(self%log_unit)) deallocate (self%log_unit)
    self%handle = c_null_ptr
    self%width = 0
  end subroutine

  ! Binds the arrays that have been added since the last time.
  subroutine bind_arrays(self, status)
    class(climseg_model), intent(inout) :: self
    integer, intent(out) :: status
    type(c_array), allocatable :: arrays(:)
    type(added_array), pointer :: array
    type(c_layout), pointer :: layout
    type(c_ptr) :: address
    own_error = ''
    allocate (arrays(0))
    array => self%added
    do while (associated(array))
      arrays = [c_array(array%name%addresses(1), c_loc(array%dimensions%addresses), c_loc(array%shape), &
                        c_loc(array%strides), array%element, array%values, c_loc(array%attributes%addresses), &
                        c_null_funptr, c_null_ptr), arrays]
      ! The library refuses it then, on all ranks.
      if (.not. array%has_rank) then
        arrays(1)%values = c_null_ptr
        own_error = from_c(arrays(1)%name)//' must have one name for each of its dimensions'
      end if
      array => array%earlier
    end do
    status = c_bind(self%handle, arrays, size(arrays, kind=c_int), address)
    call forget_added(self)
    self%width = 0
    if (status /= CLIMSEG_OK) return
    call c_f_pointer(address, layout)
    self%width = layout%width
    self%height = layout%height
  end subroutine

  ! labels(lon, lat) are 0 for the background; probabilities(lon, lat, class) begin with the background.
  subroutine predict(self, labels, status, probabilities, step)
    class(climseg_model), intent(in) :: self
    integer(c_int8_t), intent(out), target, contiguous :: labels(:, :)
    integer, intent(out) :: status
    real(c_float), intent(out), target, contiguous, optional :: probabilities(:, :, :)
    integer, intent(in), optional :: step
    integer(c_int64_t) :: index
    type(c_ptr) :: address
    logical :: fits
    index = 0
    if (present(step)) index = step - 1
    address = c_null_ptr
    fits = all(shape(labels) == [self%width, self%height])
    if (present(probabilities)) then
      fits = fits .and. all(shape(probabilities) == [self%width, self%height, self%class_count()])
      if (fits) address = c_loc(probabilities)
    end if
    own_error = ''
    if (fits .and. self%width > 0) then
      status = c_predict(self%handle, index, c_loc(labels), address)
      return
    end if
    if (self%width > 0) write (own_error, '(a, 2(i0, a), i0, a)') 'the results must have the shape (', &
      self%width, ', ', self%height, '), and the probabilities ', self%class_count(), ' classes'
    status = c_predict(self%handle, -1_c_int64_t, c_null_ptr, c_null_ptr) ! which fails on all ranks
  end subroutine

  integer function channel_count(self)
    class(climseg_model), intent(in) :: self
    type(c_description) :: description
    description = description_of(self)
    channel_count = description%channel_count
  end function

  integer function class_count(self)
    class(climseg_model), intent(in) :: self
    type(c_description) :: description
    description = description_of(self)
    class_count = description%class_count
  end function

  ! From 1; blank beyond the last.
  function channel(self, number) result(name)
    class(climseg_model), intent(in) :: self
    integer, intent(in) :: number
    character(:), allocatable :: name
    type(c_description) :: description
    description = description_of(self)
    name = entry_of(description%channels, description%channel_count, number)
  end function

  ! From 0, as the labels are; blank beyond the last.
  function class_name(self, label) result(name)
    class(climseg_model), intent(in) :: self
    integer, intent(in) :: label
    character(:), allocatable :: name
    type(c_description) :: description
    description = description_of(self)
    name = entry_of(description%classes, description%class_count, label + 1)
  end function

  ! call model%add('PSL', 'lon lat', psl(1:nx, 1:ny), [character(8) :: 'units', 'hPa'])
  !
  ! The array must have the TARGET attribute, and stay where it is while it is bound.

  subroutine add_1s(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_float), intent(in), target :: values(:)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT32, shape(values), attributes, &
      [c_loc(values(1)), c_loc(values(size(values)))])
  end subroutine

  subroutine add_1d(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_double), intent(in), target :: values(:)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT64, shape(values), attributes, &
      [c_loc(values(1)), c_loc(values(size(values)))])
  end subroutine

  subroutine add_2s(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_float), intent(in), target :: values(:, :)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT32, shape(values), attributes, &
      [c_loc(values(1, 1)), c_loc(values(size(values, 1), 1)), c_loc(values(1, size(values, 2)))])
  end subroutine

  subroutine add_2d(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_double), intent(in), target :: values(:, :)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT64, shape(values), attributes, &
      [c_loc(values(1, 1)), c_loc(values(size(values, 1), 1)), c_loc(values(1, size(values, 2)))])
  end subroutine

  subroutine add_3s(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_float), intent(in), target :: values(:, :, :)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT32, shape(values), attributes, &
      [c_loc(values(1, 1, 1)), c_loc(values(size(values, 1), 1, 1)), c_loc(values(1, size(values, 2), 1)), &
       c_loc(values(1, 1, size(values, 3)))])
  end subroutine

  subroutine add_3d(self, name, dimensions, values, attributes)
    class(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    real(c_double), intent(in), target :: values(:, :, :)
    character(*), intent(in), optional :: attributes(:)
    if (size(values) > 0) call add_array(self, name, dimensions, FLOAT64, shape(values), attributes, &
      [c_loc(values(1, 1, 1)), c_loc(values(size(values, 1), 1, 1)), c_loc(values(1, size(values, 2), 1)), &
       c_loc(values(1, 1, size(values, 3)))])
  end subroutine

  ! `corners` has the first value's address, and that of the last along each dimension.
  subroutine add_array(self, name, dimensions, element, lengths, attributes, corners)
    type(climseg_model), intent(inout) :: self
    character(*), intent(in) :: name, dimensions
    integer(c_int), intent(in) :: element
    integer, intent(in) :: lengths(:)
    character(*), intent(in), optional :: attributes(:)
    type(c_ptr), intent(in) :: corners(0:)
    type(added_array), pointer :: array
    character(len(dimensions) + 1) :: rest, names(size(lengths))
    integer :: axis, place
    allocate (array)
    rest = dimensions
    do axis = 1, size(lengths)
      place = size(lengths) + 1 - axis
      rest = adjustl(rest)
      names(place) = rest(:index(rest, ' '))
      rest = rest(index(rest, ' '):)
      array%shape(place) = lengths(axis)
      array%strides(place) = (transfer(corners(axis), 0_c_intptr_t) - transfer(corners(0), 0_c_intptr_t)) &
                             /max(lengths(axis) - 1, 1)
    end do
    array%has_rank = rest == '' .and. names(1) /= ''
    call to_c(array%name, [name])
    call to_c(array%dimensions, names)
    call to_c(array%attributes, attributes)
    array%element = element
    array%values = corners(0)
    array%earlier => self%added
    self%added => array
  end subroutine

  subroutine forget_added(self)
    type(climseg_model), intent(inout) :: self
    type(added_array), pointer :: array
    do while (associated(self%added))
      array => self%added
      self%added => array%earlier
      deallocate (array)
    end do
  end subroutine

  subroutine write_line(context, is_warning, line) bind(c, name='')
    type(c_ptr), value :: context, line
    integer(c_int), value :: is_warning
    integer, pointer :: unit
    character(:), allocatable :: text
    call c_f_pointer(context, unit)
    text = from_c(line)
    if (is_warning /= 0) text = 'warning: '//text
    write (unit, '(2a)') 'climseg: ', text
  end subroutine

  function description_of(self) result(description)
    type(climseg_model), intent(in) :: self
    type(c_description) :: description
    type(c_description), pointer :: found
    description = c_description(0, 0, c_null_ptr, c_null_ptr, c_null_ptr, 0)
    if (.not. c_associated(self%handle)) return
    call c_f_pointer(c_describe(self%handle), found)
    description = found
  end function

  function entry_of(list, count, number) result(text)
    type(c_ptr), intent(in) :: list
    integer, intent(in) :: count, number
    character(:), allocatable :: text
    type(c_ptr), pointer :: addresses(:)
    text = ''
    if (number < 1 .or. number > count) return
    call c_f_pointer(list, addresses, [count])
    text = from_c(addresses(number))
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  subroutine to_c(list, texts)
    type(c_texts), intent(out), target :: list
    character(*), intent(in), optional :: texts(:)
    integer :: i, first
    if (.not. present(texts)) then
      list%addresses = [c_null_ptr]
      return
    end if
    allocate (list%letters(size(texts)*(len(texts) + 1)), list%addresses(size(texts) + 1))
    do i = 1, size(texts)
      first = (i - 1)*(len(texts) + 1) + 1
      list%letters(first:first + len_trim(texts(i))) = transfer(trim(texts(i))//c_null_char, [c_null_char])
      list%addresses(i) = c_loc(list%letters(first))
    end do
    list%addresses(size(texts) + 1) = c_null_ptr
  end subroutine

end module
