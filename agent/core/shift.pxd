import cython

from agent.core.fixed cimport clamp
from agent.core.window cimport Window


@cython.final
cdef class Shift:
    cdef public Window window
    cdef public int first, largest, size, rows, threshold, arrivals

    cpdef reset(self)
    @cython.locals(changed=bint, change=int)
    cpdef bint update(self) except? -1
    cpdef void note_arrivals(self, int rows)
    cdef void _resize(self, int size)
    @cython.locals(feature=int, rows=int, total=int, count=int, moved=int, whole=int)
    cpdef int difference(self) except? -1
    @cython.locals(age=int, mean=int, count=int)
    cdef int _mean(self, int feature, int youngest, int rows, int around) except? -1
