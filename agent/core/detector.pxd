cdef class Detector:
    cpdef bint update(self, int loss)
    cpdef void reset(self)
