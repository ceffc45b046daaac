import cython

from agent.core.fixed cimport fill, log_of, reading_of

@cython.locals(level=int)
cpdef int level_of(int value, int[::1] starts) except? -1


@cython.final
cdef class Levels:
    cdef public int[::1] starts, counts
    cdef public int total, missed

    @cython.locals(level=int)
    cpdef learn(self, int estimate, int log)
    @cython.locals(other=int, by_chance=int, hardness=int, rarity=int, way=int, reach=int)
    cpdef int lift(self, int estimate, int above) except? -1
