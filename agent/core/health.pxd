import cython

from agent.core.fixed cimport log_of

cdef int ABSENT, DOUBTED, GOOD, MAX_READING, ONE, RUNAWAY, STUCK
cdef int ZERO, BEYOND_RANGE, FAR_BEYOND, ALONE, PROBATION, SMOKY, MOVED
cdef int FEWEST, UNTRIED, LONG


@cython.final
cdef class Health:
    cdef public int last, repeats, minutes, others, lowest, highest
    cdef public int smoky, smoky_minutes, beyond, probation
    cdef public bint alive

    @cython.locals(above=int)
    cpdef int check(self, int reading, int log, int others, int minutes)
    cdef int _runaway(self, int reading, int above, int minutes)
    @cython.locals(moved=int)
    cdef int _stuck(self)
    cdef int _zero(self, int others, int minutes)
    cpdef bint is_dead(self)
