import cython

from agent.core.fixed cimport clamp, wave
from agent.core.neighbours cimport Neighbours


@cython.final
cdef class Features:
    cdef public int slots, count, centre, recent, earlier, usual
    cdef public int steps
    cdef public int[::1] row, votes, weights, leanings

    @cython.locals(slot=int, slots=int, base=int, departure=int, cap=int)
    cpdef update(self, Neighbours neighbours, int minute)
    @cython.locals(slot=int, everyone=int, leaning=int, present=int, total=int, mean=int, near=int, vote=int, weight=int)
    cdef int _consensus(self, Neighbours neighbours, int base) except? -1
    cdef _follow(self, int centre)
    cpdef forget_slot(self, int slot)
