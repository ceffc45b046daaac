import cython

from agent.core.class_tree cimport ClassTree
from agent.core.fixed cimport copy, log_of, reading_of
from agent.core.learner cimport Learner
from agent.core.method cimport Method
from agent.core.neighbours cimport Neighbours
from agent.core.recipe cimport Recipe

cdef int ABSENT, ONE, CLASSES


cdef class PaperMethod(Method):
    cdef public int count, last_level, frozen_level, level, rehearsed
    cdef public int[::1] previous, starts

    @cython.locals(level=int)
    cdef int _level_of(self, int log)
    cdef int _middle(self, int level)
    @cython.locals(i=int)
    cpdef void observe(self, Neighbours neighbours, int log, int minute, int step)
    cpdef int estimate(self, int age)
    cpdef int rehearse(self, int age, int log)
    cpdef void learn(self, int log)
    cpdef void freeze(self)
    cpdef void forget_slot(self, int slot)
