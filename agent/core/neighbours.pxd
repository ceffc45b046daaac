import cython

from agent.core.fixed cimport fill
from agent.core.town cimport Town


@cython.final
cdef class Neighbours:
    cdef public int slots, least, waited, auditioned, cursor
    cdef public int[::1] sensors, logs, offsets, scatters, shared, misses
    cdef public int[::1] weights

    @cython.locals(slot=int)
    cpdef look(self, Town town, int own)
    @cython.locals(slot=int, miss=int, cap=int, shared=int)
    cpdef int learn(self, Town town, int own) except? -1
    @cython.locals(slot=int, weight=int, ratio=int)
    cpdef weigh(self)
    @cython.locals(slot=int, worst=int)
    cdef _audition(self, int log)
    @cython.locals(slot=int, worst=int)
    cdef int _review(self, Town town, int own) except? -1
    cdef int _demerit(self, int slot) except? -1
    @cython.locals(slot=int, _=int, seated=int, sensor=int)
    cdef _invite(self, Town town, int own)
    @cython.locals(slot=int)
    cpdef int slot_of(self, int sensor) except? -1
    cdef int _seat(self, int slot) except? -1
    cpdef vacate(self, int slot)
