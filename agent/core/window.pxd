import cython


@cython.final
cdef class Window:
    cdef public int features, size, slots, head, at
    cdef public int[::1] values
    cdef public unsigned char[::1] losses

    cpdef advance(self)
    cdef inline int _index(self, int age) except? -1
    cpdef int start(self, int age) except? -1
    cpdef int step(self, int age) except? -1
    cpdef int loss(self, int age, int slot) except? -1
    cpdef set_loss(self, int age, int slot, int loss)
    @cython.locals(at=int)
    cpdef set_losses(self, int loss)
    @cython.locals(age=int, total=int)
    cpdef int total_loss(self, int rows, int slot) except? -1
    @cython.locals(age=int, excess=int, best=int, rows=int, likelihood=int)
    cpdef int rows_since_rise(self, int slot, int habit, int limit) except? -1
    @cython.locals(age=int, lead=int, best=int, rows=int)
    cpdef int rows_since_overtaken(self, int slot, int rival, int margin, int limit) except? -1
    @cython.locals(row=int)
    cpdef void clear_feature(self, int feature, int value)
