import cython

from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.window cimport Window

cdef int CATCH_UP, NOBODY


@cython.final
cdef class Lesson:
    cdef public Repository repository
    cdef public Window window
    cdef public int slot, age, last_age

    cpdef void begin(self, int slot, int age, int last_age)
    cpdef void cancel(self, int slot)
    @cython.locals(tree=Tree)
    cpdef void train(self, int slot, int age)
    @cython.locals(_=int)
    cpdef void go_on(self)
