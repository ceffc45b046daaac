from agent.core.fixed cimport log2
from agent.core.learner cimport Learner
from agent.core.neighbours cimport Neighbours

cdef int AGES, ONE

cpdef int age_class(int age)


cdef class Method:
    cdef public Learner learner

    cpdef void observe(self, Neighbours neighbours, int log, int minute, int step)
    cpdef int estimate(self, int age)
    cpdef int rehearse(self, int age, int log)
    cpdef void learn(self, int log)
    cpdef void freeze(self)
    cpdef void forget_slot(self, int slot)
