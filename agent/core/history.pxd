import cython


@cython.final
cdef class History:
    cdef public int[::1] ring
    cdef public int first, count, lost

    @cython.locals(at=int)
    cpdef void add(self, int step, int since, int kind, int model, int previous, int detail)
