import cython

from agent.core.fixed cimport clamp, copy
from agent.core.linear cimport Linear
from agent.core.recipe cimport Recipe
from agent.core.tree cimport Tree
from agent.core.window cimport Window

cdef int ABSENT, FULL_LOSS, LARGEST_INPUT, MATURE, YOUNG, QUIET, LABEL_WEIGHT


cdef class LinearTree(Tree):
    cdef public Linear linear
    cdef public int marks, rows
    cdef public int[::1] pattern

    @cython.locals(source=LinearTree)
    cpdef void start_after(self, Tree other)
    @cython.locals(i=int, distance=int, size=int, first=int, mean=int)
    cpdef int score(self, Window window, int at)
    @cython.locals(i=int, first=int, share=int, rate=int)
    cpdef void learn(self, Window window, int at)
    cpdef void divide_leaf(self, int inside, int outside)
    cpdef void forget_feature(self, int feature)
    @cython.locals(source=LinearTree, leaf=int)
    cpdef void copy_from(self, Tree other)
