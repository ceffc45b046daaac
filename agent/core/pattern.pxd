import cython

from agent.core.fixed cimport clamp, copy
from agent.core.window cimport Window


@cython.final
cdef class Pattern:
    cdef public int marks, level, spread, rows
    cdef public int[::1] means, slopes, counts, misses

    @cython.locals(i=int, first=int, total=int, count=int, miss=int)
    cpdef compare(self, Window window, int at)
    @cython.locals(i=int, first=int, apart=int, gain=int, slope=int)
    cpdef learn(self, Window window, int at)
    cpdef forget(self, int mark)
    cpdef void copy_from(self, Pattern other)
    cpdef void start_after(self, Pattern other)
