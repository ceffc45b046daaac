import cython

from agent.core.class_tree cimport ClassTree
from agent.core.fixed cimport copy, log_of, reading_of
from agent.core.learner cimport Learner
from agent.core.levels cimport level_of
from agent.core.method cimport Method
from agent.core.neighbours cimport Neighbours
from agent.core.recipe cimport Recipe


cdef class PaperMethod(Method):
    cdef public int count, last_level, frozen_level, level, rehearsed
    cdef public int[::1] previous, starts

    cdef int _middle(self, int level) except? -1
    @cython.locals(i=int)
    cpdef observe(self, Neighbours neighbours, int log, int minute, int step)
    cpdef int estimate(self, int age) except? -1
    cpdef int rehearse(self, int age, int log) except? -1
    cpdef learn(self, int log)
    cpdef freeze(self)
    cpdef forget_slot(self, int slot)
