import cython

cdef int ABSENT, LARGEST, MAX_CATEGORIES
cdef double UNIT

cdef int _held(double value)


@cython.final
cdef class Encoder:
    cdef public bint integers
    cdef public double[::1] origins, scales
    cdef public int[::1] seen, categorical
    cdef public list categories

    cpdef int number(self, int feature, double value, bint learning)
    cdef void _calibrate(self, int feature, double value)
    cpdef int category(self, int feature, str value, bint learning)
    cpdef int encode(self, int feature, object value, bint learning)
