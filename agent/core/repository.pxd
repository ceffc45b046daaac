import cython

from agent.core.tree cimport Tree


@cython.final
cdef class Repository:
    cdef public bint graph
    cdef public list trees
    cdef public int slots, next_id
    cdef public int[::1] ids, rows, habits, edges

    cpdef Tree tree(self, int slot)
    @cython.locals(slot=int)
    cpdef int free_slot(self) except? -1
    cpdef void admit(self, int slot)
    @cython.locals(other=int)
    cpdef void evict(self, int slot)
    @cython.locals(slot=int, origin=int, worth=int)
    cpdef int least_useful(self, int keep) except? -1
    @cython.locals(target=int)
    cpdef int chance(self, int origin, int slot) except? -1
    @cython.locals(slot=int)
    cpdef int likely_next(self, int origin) except? -1
    cpdef record_loss(self, int slot, int loss, int memory)
    @cython.locals(edge=int)
    cpdef void record_transition(self, int origin, int slot)
    cpdef void undo_transition(self, int origin, int slot)
