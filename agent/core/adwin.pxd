import cython

from agent.core.detector cimport Detector
from agent.core.fixed cimport fill, ln, log2


cdef class Adwin(Detector):
    cdef public int log_odds, period, width, total, total_squares, waited
    cdef public int[::1] sums, squares, used

    cpdef void reset(self)
    cpdef bint update(self, int loss) except? -1
    @cython.locals(level=int, square=int, at=int)
    @cython.final
    cdef _insert(self, int value)
    @cython.locals(at=int)
    @cython.final
    cdef inline _remove(self, int level, int count)
    @cython.locals(level=int)
    cdef void _drop_oldest(self)
    @cython.locals(level=int, back=int, mean=int, spread=int, reach=int, newer=int, newer_sum=int, older=int, rise=int, h=int, excess=int)
    cpdef int change(self) except? -1
