import cython

cdef int ABSENT, LARGEST


@cython.final
cdef class Window:
    cdef public int features, size, slots, head, at
    cdef public int[::1] values
    cdef public unsigned char[::1] losses

    cpdef void advance(self)
    cdef int _index(self, int age)
    cpdef int start(self, int age)
    cpdef int step(self, int age)
    cpdef int loss(self, int age, int slot)
    cpdef void set_loss(self, int age, int slot, int loss)
    @cython.locals(age=int, total=int)
    cpdef int total_loss(self, int rows, int slot)
    @cython.locals(row=int)
    cpdef void clear_feature(self, int feature, int value)
