import cython


@cython.final
cdef class Recipe:
    cdef public int models, alternatives, rate, leaves, grace, confidence
    cdef public int tie, least_gain, window, settle, margin, novelty
    cdef public int credit, period, significance, evidence
    cdef public bint repair, backdate
    cdef public str detector

    cdef void _as_published(self)
    cdef void _for_linear_leaves(self)
