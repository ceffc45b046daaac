import cython

from agent.core.fixed cimport clamp
from agent.core.window cimport Window

cdef int ABSENT, ONE, SMALLEST, MOST_ARRIVALS


@cython.final
cdef class Shift:
    cdef public Window window
    cdef public int first, largest, size, rows, threshold, arrivals

    cpdef void reset(self)
    @cython.locals(changed=bint, change=int)
    cpdef bint update(self)
    cpdef void note_arrivals(self, int rows)
    cdef void _resize(self, int size)
    @cython.locals(feature=int, rows=int, total=int, count=int, moved=int, whole=int)
    cpdef int difference(self)
    @cython.locals(age=int, mean=int, count=int)
    cdef int _mean(self, int feature, int youngest, int rows, int around)
