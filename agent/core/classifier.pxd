import cython

from agent.core.class_tree cimport ClassTree
from agent.core.detector cimport Detector
from agent.core.encoder cimport Encoder, Table
from agent.core.learner cimport Learner
from agent.core.recipe cimport Recipe


@cython.final
cdef class Classifier:
    cdef public object options
    cdef public int features, classes, clock
    cdef public Encoder encoder
    cdef public Learner learner
    cdef public list taken

    cdef _fill(self, object row, bint learning)
    cdef int _learn(self, int label) except? -1
    cdef _check(self, int label)
    cpdef int predict_one(self, object row) except? -1
    cpdef int learn_one(self, object row, int label) except? -1
    @cython.locals(table=Table, cells=cython.int[::1], row=int)
    cpdef object predict_many(self, object rows)
    @cython.locals(table=Table, cells=cython.int[::1], row=int)
    cpdef object learn_many(self, object rows, object labels)
