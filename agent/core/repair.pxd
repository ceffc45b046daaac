import cython

from agent.core.lesson cimport Lesson
from agent.core.recipe cimport Recipe
from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.trial cimport Trial
from agent.core.window cimport Window


@cython.final
cdef class Repair:
    cdef public Recipe recipe
    cdef public Lesson lesson
    cdef public Repository repository
    cdef public Window window
    cdef public Tree restore_point
    cdef public list trials
    cdef public int[::1] totals
    cdef public int rows, step
    cdef public bint at_transition, busy

    cdef Trial _trial(self, int index)
    @cython.locals(slot=int, index=int, stored=bint, best=int)
    cpdef void begin(self, int active, int fresh, int rows, bint at_transition)
    @cython.locals(trial=Trial, index=int, lead=int, advantage=int, fresh=bint)
    cpdef int test(self, int loss, bint everyone) except? -1
