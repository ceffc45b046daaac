import cython

from agent.core.fixed cimport copy, isqrt, log2
from agent.core.histograms cimport Histograms
from agent.core.recipe cimport Recipe
from agent.core.window cimport Window


cdef class Tree:
    cdef public Recipe recipe
    cdef public int[::1] categorical, nodes, waited
    cdef public Histograms histograms
    cdef public int leaves, node, leaf, guess, mistake
    cdef public bint located

    cpdef int score(self, Window window, int at) except? -1
    cpdef learn(self, Window window, int at)
    cpdef bint agree(self, int guess, int other) except? -1
    cpdef void start_after(self, Tree other)
    cpdef void forget_feature(self, int feature)
    cpdef void divide_leaf(self, int inside, int outside, int feature)
    cdef void _make_leaf(self, int node, int leaf)
    @cython.locals(node=int, side=int)
    cdef int find_leaf(self, Window window, int at) except? -1
    cdef count(self, Window window, int at, int label)
    @cython.locals(label=int, feature=int, classes=int, best=int, second=int, chosen=int, total=int, bound=int)
    cdef void _try_split(self)
    @cython.locals(label=int, balance=int, child=int)
    cdef void _split(self, int feature)
    cpdef void copy_from(self, Tree other)
