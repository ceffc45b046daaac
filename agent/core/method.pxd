from agent.core.fixed cimport log2
from agent.core.learner cimport Learner
from agent.core.neighbours cimport Neighbours


cpdef int age_class(int age) except? -1


cdef class Method:
    cdef public Learner learner

    cpdef observe(self, Neighbours neighbours, int log, int minute, int step)
    cpdef int estimate(self, int age) except? -1
    cpdef int rehearse(self, int age, int log) except? -1
    cpdef learn(self, int log)
    cpdef freeze(self)
    cpdef forget_slot(self, int slot)
