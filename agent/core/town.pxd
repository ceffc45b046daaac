import cython


@cython.final
cdef class Town:
    cdef public int size, count
    cdef public int[::1] logs, order

    @cython.locals(sensor=int, i=int, gap=int)
    cpdef sort(self)
    @cython.locals(i=int, kept=int)
    cpdef drop_absent(self)
    cpdef int others(self, int sensor) except? -1
    cdef int _ranked(self, int sensor, int rank) except? -1
    cpdef int lower_median(self, int sensor) except? -1
    cpdef int median(self, int sensor) except? -1
