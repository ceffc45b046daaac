import cython

from agent.core.features cimport Features
from agent.core.fixed cimport clamp, copy
from agent.core.learner cimport Learner
from agent.core.linear cimport Linear
from agent.core.linear_tree cimport LinearTree
from agent.core.method cimport Method, age_class
from agent.core.neighbours cimport Neighbours
from agent.core.recipe cimport Recipe
from agent.core.yardstick cimport Yardstick

cdef int ABSENT, AGES, DEPARTURES, LARGEST_INPUT, ONE, WEIGHT_ONE, LIVE
cdef int FROZEN, REGIME_RESIDUAL, REMEMBERED, REGIME, CONSENSUS, SKEW
cdef int INPUTS, TURNS, BLEND_RATE, NEWCOMER
cdef int[::1] _START


cdef class LinearMethod(Method):
    cdef public Features features
    cdef public Yardstick yardstick
    cdef public int rate, readings, turn, regime, tracked
    cdef public Linear tracker, blend
    cdef public int[::1] means, changes, inputs, residuals

    cpdef void observe(self, Neighbours neighbours, int log, int minute, int step)
    @cython.locals(tree=LinearTree, slot=int, at=int)
    cdef void _show_learner(self, Neighbours neighbours, int log, int step)
    cdef LinearTree _active(self)
    cdef int _relative(self, int log)
    cdef int _track(self, int state)
    @cython.locals(i=int, trust=int)
    cdef int _blend(self, int state, int tracked, int age)
    cpdef int estimate(self, int age)
    cpdef int rehearse(self, int age, int log)
    @cython.locals(cap=int)
    cpdef void learn(self, int log)
    @cython.locals(i=int, rate=int)
    cdef void _teach_tracker(self, int residual, int capped)
    cpdef void freeze(self)
    @cython.locals(block=int, feature=int)
    cpdef void forget_slot(self, int slot)
