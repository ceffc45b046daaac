import cython

from agent.core.adwin cimport Adwin
from agent.core.fixed cimport isqrt
from agent.core.recipe cimport Recipe

cdef int[::1] _TAIL

@cython.locals(deviation=int, tail=int)
cdef int _p_value(int rows, int total, int squares) except? -1


@cython.final
cdef class Trial:
    cdef public Recipe recipe
    cdef public Adwin adwin
    cdef public int slot, rows, total, squares, tests, p_values
    cdef public int lead
    cdef public bint risen

    cpdef void begin(self, int slot)
    cpdef bint awake(self) except? -1
    @cython.locals(steady=bint, sudden=bint)
    cpdef bint update(self, int advantage) except? -1
