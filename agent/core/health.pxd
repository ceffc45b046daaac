import cython

from agent.core.fixed cimport log_of

cdef int ABSENT, DOUBTED, GOOD, MAX_READING, ONE, RUNAWAY, STUCK
cdef int ZERO, BEYOND_RANGE, FAR_BEYOND, ALONE, PROBATION, CLEAN, SMOKY
cdef int MOVED, FEWEST, UNTRIED, LONGEST_WAIT, LONG


@cython.final
cdef class Health:
    cdef public int last, waited, repeats, minutes, others, lowest
    cdef public int highest, smoky, smoky_minutes, beyond, probation
    cdef public bint alive

    cpdef void wait(self, int minutes)
    @cython.locals(above=int)
    cpdef int check(self, int reading, int log, int others)
    cdef int _runaway(self, int reading, int above, int minutes)
    @cython.locals(moved=int)
    cdef int _stuck(self, int reading)
    cdef int _zero(self, int others, int minutes)
    cpdef bint is_frozen(self, int reading)
    cpdef bint is_untried(self)
    cpdef bint is_dead(self)
