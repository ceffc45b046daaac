import cython

from agent.core.fixed cimport copy
from agent.core.histograms cimport Histograms, log_count
from agent.core.window cimport Window

cdef unsigned short[::1] _COUNT_LOGS

@cython.locals(count=int)
cdef _count_logs()


@cython.final
cdef class Bayes:
    cdef public Histograms histograms
    cdef public int[::1] categorical, scores, sides
    cdef public bint blur

    @cython.locals(label=int, best=int, chosen=int, score=int, blurred=bint)
    cdef int choose(self, int leaf, Window window, int at) except? -1
    @cython.locals(feature=int, start=int, cells=int, side=int, below=int, above=int)
    cdef inline _find_sides(self, int leaf, Window window, int at)
    @cython.locals(total=int, i=int, rows=int, count=int)
    cdef inline int _likelihood(self, int leaf, int label, bint blurred) except? -1
    cdef hand_down(self, int inside, int outside, int feature)
    @cython.locals(label=int, feature=int, i=int, rows=int, share=int, counted=int, given=int, due=int)
    cdef _share(self, int parent, int child, int split)
