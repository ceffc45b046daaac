import cython

from agent.core.fixed cimport clamp, copy

cdef int LARGEST_INPUT, WEIGHT_ONE, LARGEST_WEIGHT, SMALLEST_SIZE, REFRESH, MEMORY


@cython.final
cdef class Linear:
    cdef public int features, error, rows
    cdef public int[::1] weights, sizes, inverses, normalised

    cdef inline int _start(self, int chosen, int room)
    @cython.locals(i=int, total=int)
    cpdef int predict(self, int chosen, int[::1] values, int at)
    @cython.locals(i=int, cap=int, energy=int, change=int, weight=int)
    cpdef void learn(self, int chosen, int[::1] values, int at, int error, int rate)
    @cython.locals(i=int, share=int, floor=int)
    cdef void _measure(self, int[::1] values, int at, int error)
    cpdef void copy_set(self, int chosen, Linear other, int source)
    cpdef void copy_sizes(self, Linear other)
    @cython.locals(chosen=int)
    cpdef void forget_feature(self, int feature)
