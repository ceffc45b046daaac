import cython

from agent.core.fixed cimport clamp, isqrt, log_of
from agent.core.health cimport Health
from agent.core.interval cimport Interval
from agent.core.levels cimport Levels
from agent.core.linear_method cimport LinearMethod
from agent.core.method cimport Method
from agent.core.neighbours cimport Neighbours
from agent.core.town cimport Town

cdef int[::1] _REHEARSALS


@cython.final
cdef class Sensor:
    cdef public int patience, verdict, age, blind, rehearsal, rehearsed
    cdef public int jitter, log, below, above
    cdef public Health health
    cdef public Neighbours neighbours
    cdef public Method method
    cdef public Interval interval
    cdef public Levels levels
    cdef public bint known, lifts

    cpdef step(self, Town town, int own, int minute, int step)
    cdef _estimate(self)
    cdef _learn(self, Town town, int own, int log)
    cpdef bint has_estimate(self) except? -1
    cpdef int drift(self) except? -1
    cpdef skip(self, int steps)
