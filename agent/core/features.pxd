import cython

from agent.core.fixed cimport clamp, wave
from agent.core.neighbours cimport Neighbours

cdef int ABSENT, DEPARTURES, LARGEST_INPUT, ONE, LEVEL, SLOW_TREND, SINE
cdef int COSINE, TREND, LAST_CHANGE, HALF_DAY_SINE, HALF_DAY_COSINE, EXTREMENESS, CONSTANT
cdef int LEVEL_MEMORY


@cython.final
cdef class Features:
    cdef public int slots, count, centre, recent, earlier, usual
    cdef public int steps
    cdef public int[::1] row, votes, weights, leanings

    @cython.locals(slot=int, base=int, departure=int)
    cpdef void update(self, Neighbours neighbours, int minute)
    @cython.locals(slot=int, everyone=int, leaning=int, present=int, total=int, mean=int, near=int, vote=int, weight=int)
    cdef int _consensus(self, Neighbours neighbours, int base)
    cdef void _follow(self, int centre)
    cpdef void forget_slot(self, int slot)
