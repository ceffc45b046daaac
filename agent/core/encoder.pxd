import cython

from agent.core.window cimport Window

cdef double UNIT


@cython.final
cdef class Table:
    cdef public double[::1] values


@cython.final
cdef class Encoder:
    cdef public bint integers
    cdef public double[::1] origins, scales
    cdef public int[::1] seen, categorical
    cdef public list categories

    @cython.locals(value=object, feature=int)
    cpdef encode_row(self, object row, Window window, bint learning)
    @cython.locals(feature=int, scaled=double)
    cpdef encode_numbers(self, Table table, int at, Window window, bint learning)
    cdef inline int _number(self, int feature, double value, bint learning) except? -1
    cdef int _unsettled(self, int feature, double value, bint learning) except? -1
    cdef int _category(self, int feature, object value, bint learning) except? -1
