import cython

from agent.core.fixed cimport clamp
from agent.core.linear cimport Linear
from agent.core.pattern cimport Pattern
from agent.core.recipe cimport Recipe
from agent.core.tree cimport Tree
from agent.core.window cimport Window
from agent.core.yardstick cimport Yardstick


cdef class LinearTree(Tree):
    cdef public Linear linear
    cdef public Pattern pattern
    cdef public Yardstick yardstick
    cdef public int error

    @cython.locals(source=LinearTree)
    cpdef void start_after(self, Tree other)
    cpdef int predict(self, Window window, int at) except? -1
    cpdef int score(self, Window window, int at) except? -1
    cpdef bint agree(self, int guess, int other) except? -1
    @cython.locals(rate=int)
    cpdef learn(self, Window window, int at)
    cpdef void divide_leaf(self, int inside, int outside, int feature)
    cpdef void forget_feature(self, int feature)
    @cython.locals(source=LinearTree, leaf=int)
    cpdef void copy_from(self, Tree other)
