import cython

from agent.core.pattern cimport Pattern


@cython.final
cdef class Yardstick:
    cdef public int marks, samples
    cdef public int[::1] sizes, scales

    cpdef int error_loss(self, int error) except? -1
    @cython.locals(i=int, total=int, count=int)
    cpdef int loss(self, Pattern pattern, int error_loss) except? -1
    @cython.locals(i=int, miss=int)
    cpdef learn(self, Pattern pattern, int error)
