import cython

from agent.core.fixed cimport log2
from agent.core.method cimport age_class

cdef int[::1] _START


@cython.final
cdef class Interval:
    cdef public int[::1] multiples
    cdef public int lately, usually, frozen, rehearsed, error, covered

    cdef int _typical(self) except? -1
    @cython.locals(ages=int, multiple=int)
    cdef int _width(self, int side, int age, int typical) except? -1
    cpdef int width(self, int side, int age) except? -1
    @cython.locals(side=int, size=int, inside=int, at=int)
    cpdef learn(self, int age, int error)
    cpdef freeze(self)
