import cython

from agent.core.fixed cimport copy, log2
from agent.core.window cimport Window

cdef unsigned short[::1] _LOGS

cpdef int log_count(int count) except? -1
cdef int _n_log_n(int count) except? -1


@cython.final
cdef class Histograms:
    cdef public int features, classes, known, low, high
    cdef public unsigned short[::1] counts, merged
    cdef public int[::1] cells, totals, rows, bins, inside, whole
    cdef public bint beyond

    @cython.locals(label=int, at=int, histogram=int, size=int)
    cpdef void clear(self, int leaf)
    cpdef void forget_ends(self, int histogram)
    @cython.locals(feature=int, size=int, mask=int, start=int, cells=int, known=int, beyond=int, cell=int)
    cpdef locate(self, int leaf, Window window, int at)
    @cython.locals(i=int)
    cpdef add(self, int leaf, Window window, int at, int label)
    @cython.locals(feature=int, histogram=int, cell=int, known=int, inside=bint)
    cdef _stretch(self, int leaf, Window window, int at)
    @cython.locals(at=int, span=int, shift=int)
    cdef bint _make_room(self, int histogram, int cell, bint settled) except? -1
    @cython.locals(cell=int, i=int, label=int, start=int, source=int, target=int)
    cdef _merge(self, int histogram, int lowest, int highest, int shift)
    @cython.locals(at=int, size=int)
    cdef void _halve(self, int leaf)
    @cython.locals(cell=int, label=int, histogram=int, start=int, added=int, entropy=int, before=int)
    cpdef int best_split(self, int leaf, int feature, bint categorical) except? -1
    @cython.locals(label=int, cell=int, count=int)
    cdef _count(self, int histogram, int first, int last)
    @cython.locals(label=int, inside=int, outside=int, entropy=int, rest=int)
    cdef int _entropy(self) except? -1
    @cython.locals(at=int)
    cpdef void copy_from(self, Histograms other, int leaves)
    @cython.locals(rows=int, label=int, histogram=int)
    cdef bint _is_sound(self, int leaf) except? -1
