import cython

from agent.core.bayes cimport Bayes
from agent.core.fixed cimport copy, log2
from agent.core.recipe cimport Recipe
from agent.core.tree cimport Tree
from agent.core.window cimport Window


cdef class ClassTree(Tree):
    cdef public Bayes naive
    cdef public int classes, majority, bayes
    cdef public int[::1] inherited, bayes_lead, scores

    @cython.locals(label=int)
    cpdef void start_after(self, Tree other)
    @cython.locals(label=int, start=int, rows=int)
    cpdef int score(self, Window window, int at) except? -1
    @cython.locals(label=int, rivals=int)
    @cython.final
    cdef _ask_bayes(self, Window window, int at, int most)
    @cython.locals(start=int, rows=int, most=int)
    cpdef int log_odds(self, int label) except? -1
    @cython.locals(change=int)
    cpdef learn(self, Window window, int at)
    @cython.locals(label=int, within=int, without=int, rest=int)
    cpdef void divide_leaf(self, int inside, int outside, int feature)
    @cython.locals(source=ClassTree)
    cpdef void copy_from(self, Tree other)
