import cython

from agent.core.window cimport Window

cdef int ABSENT, LARGEST, MAX_CATEGORIES
cdef double UNIT


@cython.final
cdef class Encoder:
    cdef public bint integers
    cdef public double[::1] origins, scales
    cdef public int[::1] seen, categorical
    cdef public list categories

    @cython.locals(value=object, feature=int)
    cpdef void encode_row(self, object row, Window window, bint learning)
    @cython.locals(feature=int, plain=int, scaled=double)
    cpdef void encode_numbers(self, double[::1] table, int at, Window window, bint learning)
    cdef inline int _number(self, int feature, double value, bint learning)
    cdef int _unsettled(self, int feature, double value, bint learning)
    cdef int _category(self, int feature, object value, bint learning)
