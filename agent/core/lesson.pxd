import cython

from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.window cimport Window


@cython.final
cdef class Lesson:
    cdef public Repository repository
    cdef public Window window
    cdef public int slot, age, last_age

    cpdef void begin(self, int slot, int age, int last_age)
    cpdef void cancel(self, int slot)
    cpdef score(self, int slot, int age)
    @cython.locals(slot=int)
    cpdef score_others(self, int active, int age)
    cpdef train(self, int slot, int age)
    @cython.locals(_=int)
    cpdef go_on(self, int active)
