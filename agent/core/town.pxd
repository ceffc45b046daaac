import cython

cdef int ABSENT


@cython.final
cdef class Town:
    cdef public int size, count
    cdef public int[::1] logs, order

    @cython.locals(sensor=int, i=int, gap=int)
    cpdef void sort(self)
    @cython.locals(i=int, kept=int)
    cpdef void drop_absent(self)
    cpdef int others(self, int sensor)
    cdef int _ranked(self, int sensor, int rank)
    cpdef int lower_median(self, int sensor)
    cpdef int median(self, int sensor)
