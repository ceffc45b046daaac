import cython

cdef int[::1] _OCTAVE
cdef int[::1] _DAY

@cython.locals(i=int)
cpdef void fill(int[::1] values, int value)
@cython.locals(i=int)
cpdef void copy(int[::1] source, int start, int[::1] target, int to, int count)
cpdef int clamp(int value, int lowest, int highest) except? -1
@cython.locals(root=int, bit=int)
cpdef int isqrt(int value) except? -1
@cython.locals(whole=int, fraction=int)
cpdef int log2(int value) except? -1
cpdef int ln(int log) except? -1
cpdef int log_of(int reading) except? -1
@cython.locals(rest=int, i=int, stride=int, mantissa=int)
cpdef int reading_of(int log) except? -1
cpdef int wave(int minute) except? -1
