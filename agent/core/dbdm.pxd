import cython

from agent.core.detector cimport Detector
from agent.core.fixed cimport ln, log2


@cython.locals(squared=int)
cdef int _log_odds(int thousandths) except? -1


cdef class Dbdm(Detector):
    cdef public int block, warning_odds, drift_odds, head, full, filled
    cdef public int[::1] sums, squares
    cdef public bint warning

    cpdef void reset(self)
    cpdef bint update(self, int loss) except? -1
    @cython.locals(back=int, blocks=int, total=int, squares=int, mean=int, newer=int, rise=int, room=int)
    cdef bint _check(self) except? -1
