import cython

from agent.core.fixed cimport fill
from agent.core.town cimport Town

cdef int ABSENT, MAX_SENSORS, NOBODY, ONE, SAMPLING, SETTLED, OFFSET_MEMORY
cdef int SCATTER_MEMORY, STRANGER, FIRST_SCATTER, ROUND, AUDITION, REACH


@cython.final
cdef class Neighbours:
    cdef public int slots, least, waited, auditioned, cursor
    cdef public int[::1] sensors, logs, offsets, scatters, shared, misses
    cdef public int[::1] weights

    @cython.locals(slot=int)
    cpdef void look(self, Town town, int own)
    @cython.locals(slot=int, miss=int, cap=int)
    cpdef int learn(self, Town town, int own)
    @cython.locals(slot=int, weight=int)
    cpdef void weigh(self)
    @cython.locals(slot=int, worst=int)
    cdef void _audition(self, int log)
    @cython.locals(slot=int, worst=int)
    cdef int _review(self, Town town, int own)
    cdef int _demerit(self, int slot)
    @cython.locals(slot=int, _=int, seated=int, sensor=int)
    cdef void _invite(self, Town town, int own)
    @cython.locals(slot=int)
    cpdef int slot_of(self, int sensor)
    cdef int _seat(self, int slot)
    cpdef void vacate(self, int slot)
