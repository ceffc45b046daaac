import cython


@cython.final
cdef class Recipe:
    cdef public int models, alternatives, trees, rate, leaves, grace
    cdef public int confidence, tie, thin_tie, least_gain, window, habit, settle
    cdef public int margin, novelty, credit, period, significance, evidence
    cdef public bint repair, patterns, graph, outage_switching, self_training, old_data
    cdef public bint backdate, resting, thrifty
    cdef public str detector

    cdef void _as_published(self)
    cdef void _for_linear_leaves(self)
