import cython

from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.window cimport Window


@cython.final
cdef class OldData:
    cdef public Repository repository
    cdef public Window window
    cdef public Tree unchanged, enriched
    cdef public int stage, age, unchanged_lead, enriched_lead

    cpdef void begin(self, int active)
    cpdef bint go_on(self, int active, int fresh, int new_rows, int all_rows) except? -1
    cdef int _teach(self, int at) except? -1
    @cython.locals(_=int)
    cdef void _select(self, Tree fresh, int usual_loss, int all_rows)
    cdef void _validate(self, int active, int fresh)
