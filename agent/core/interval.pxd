import cython

from agent.core.fixed cimport log2
from agent.core.method cimport age_class

cdef int ABOVE, AGES, ONE, WIDEST, LARGEST_ERROR, MEMORY, CARD_MEMORY
cdef int LONGEST, PACE
cdef int[::1] _START


@cython.final
cdef class Interval:
    cdef public int[::1] multiples
    cdef public int lately, usually, frozen, rehearsed, error, covered

    cdef int _typical(self)
    @cython.locals(ages=int, multiple=int)
    cdef int _width(self, int side, int age, int typical)
    cpdef int width(self, int side, int age)
    @cython.locals(side=int, size=int, inside=int, at=int)
    cpdef void learn(self, int age, int error)
    cpdef void freeze(self)
