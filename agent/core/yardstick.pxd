import cython

from agent.core.pattern cimport Pattern

cdef int ABSENT, FULL_LOSS, LARGEST_INPUT, ONE, USUAL_LOSS, ERROR_WEIGHT, SMALLEST
cdef int MEMORY


@cython.final
cdef class Yardstick:
    cdef public int marks, samples
    cdef public int[::1] sizes, scales

    cpdef int error_loss(self, int error)
    @cython.locals(i=int, total=int, count=int)
    cpdef int loss(self, Pattern pattern, int error_loss)
    @cython.locals(i=int, miss=int)
    cpdef void learn(self, Pattern pattern, int error)
