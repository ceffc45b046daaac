cdef class Detector:
    cpdef bint update(self, int loss) except? -1
    cpdef void reset(self)
