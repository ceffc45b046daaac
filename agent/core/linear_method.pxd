import cython

from agent.core.features cimport Features
from agent.core.fixed cimport clamp, copy
from agent.core.learner cimport Learner
from agent.core.linear cimport Linear
from agent.core.linear_tree cimport LinearTree
from agent.core.method cimport Method, age_class
from agent.core.neighbours cimport Neighbours
from agent.core.recipe cimport Recipe
from agent.core.tracker cimport Tracker
from agent.core.yardstick cimport Yardstick

cdef int[::1] _START


cdef class LinearMethod(Method):
    cdef public Features features
    cdef public Yardstick yardstick
    cdef public int frozen_model, frozen_leaves, turn, regime, tracked
    cdef public Tracker tracker
    cdef public Linear frozen_tree, blend
    cdef public int[::1] inputs, residuals

    cpdef observe(self, Neighbours neighbours, int log, int minute, int step)
    @cython.locals(tree=LinearTree, slot=int, at=int)
    cdef _show_learner(self, Neighbours neighbours, int log, int step)
    cdef LinearTree _active(self)
    cdef int _relative(self, int log) except? -1
    cdef int _ask_regime(self) except? -1
    @cython.locals(i=int, trust=int)
    cdef int _blend(self, int first, int tracked, int regime, int age) except? -1
    cpdef int estimate(self, int age) except? -1
    @cython.locals(tree=LinearTree, regime=int)
    cpdef int rehearse(self, int age, int log) except? -1
    cpdef learn(self, int log)
    @cython.locals(tree=LinearTree, leaf=int)
    cpdef freeze(self)
    @cython.locals(block=int, feature=int)
    cpdef forget_slot(self, int slot)
