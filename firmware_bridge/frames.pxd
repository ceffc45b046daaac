cimport cython

cdef int RING, COUNTER


@cython.final
cdef class FrameDecoder:
    cdef readonly int length, pm1, pm25, pm10, pm1_cf1, pm25_cf1, pm10_cf1, good, damaged
    cdef unsigned char[::1] _ring, _ends
    cdef int _at, _start, _run
    cdef bint _in_step

    cpdef bint push(self, unsigned char byte)
    @cython.locals(index=Py_ssize_t)
    cpdef Py_ssize_t scan(self, const unsigned char[::1] data, Py_ssize_t start)
    cpdef int word(self, int index)
    cdef int _back(self, int distance)
    cdef bint _starts(self, int distance, int length)
    @cython.locals(total=int, distance=int)
    cdef bint _accept(self, int length)
    cdef void _unpack(self, int length)
