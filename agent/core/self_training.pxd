import cython

from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.window cimport Window


@cython.final
cdef class SelfTraining:
    cdef public Repository repository
    cdef public Window window
    cdef public Tree saved
    cdef public int slot, checked, regret

    @cython.locals(tree=Tree, label=int)
    cpdef void learn(self, int active)
    @cython.locals(slot=int, voters=int)
    cdef int _vote(self) except? -1
    @cython.locals(slot=int, votes=int)
    cdef int _support(self, int guess) except? -1
    cpdef void check(self, int loss)
    cpdef void settle(self, bint confirmed)
