import cython

from agent.core.fixed cimport clamp, copy


@cython.final
cdef class Linear:
    cdef public int features, error, rows, energy
    cdef public int[::1] weights, sizes, inverses, pulls

    cdef inline int _start(self, int chosen, int room) except? -1
    @cython.locals(i=int, total=int)
    cpdef int predict(self, int chosen, int[::1] values, int at) except? -1
    @cython.locals(i=int, cap=int, energy=int, value=int)
    cpdef study(self, int[::1] values, int at, int error)
    @cython.locals(i=int, step=int, weight=int)
    cpdef nudge(self, int chosen, int rate)
    @cython.locals(i=int, share=int, floor=int)
    cdef _measure(self, int[::1] values, int at, int error)
    cpdef copy_set(self, int chosen, Linear other, int source)
    cpdef copy_sizes(self, Linear other)
    @cython.locals(chosen=int)
    cpdef void forget_feature(self, int feature)
