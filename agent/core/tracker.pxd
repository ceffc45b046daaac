import cython

from agent.core.features cimport Features
from agent.core.fixed cimport clamp
from agent.core.linear cimport Linear


@cython.final
cdef class Tracker:
    cdef public Features features
    cdef public Linear linear
    cdef public int[::1] means, changes
    cdef public int rate, readings, band, quarter

    cpdef place(self, int minute)
    @cython.locals(total=int)
    cpdef int predict(self, int state) except? -1
    @cython.locals(cap=int)
    cpdef int capped(self, int residual) except? -1
    @cython.locals(i=int, rate=int, change=int)
    cpdef learn(self, int residual, int capped)
    @cython.locals(chosen=int)
    cpdef freeze(self)
