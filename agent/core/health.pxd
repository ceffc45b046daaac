import cython

from agent.core.fixed cimport log_of


@cython.final
cdef class Health:
    cdef public int last, waited, repeats, minutes, others, lowest
    cdef public int highest, smoky, smoky_minutes, beyond, probation
    cdef public bint alive

    cpdef wait(self, int minutes)
    @cython.locals(above=int)
    cpdef int check(self, int reading, int log, int others) except? -1
    cdef int _runaway(self, int reading, int above, int minutes) except? -1
    @cython.locals(moved=int)
    cdef int _stuck(self, int reading) except? -1
    cdef int _zero(self, int others, int minutes) except? -1
    cpdef bint is_frozen(self, int reading) except? -1
    cpdef bint is_untried(self) except? -1
    cpdef bint is_dead(self) except? -1
