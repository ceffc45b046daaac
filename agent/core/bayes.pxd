import cython

from agent.core.histograms cimport Histograms, log_count

cdef int BINS, MOST_ROWS, ONE, _count
cdef unsigned short[::1] _SMOOTHED

cdef int _smoothed_log(int count)
@cython.locals(total=int, i=int, rows=int)
cpdef int posterior(Histograms histograms, int leaf, int label, int prior)
