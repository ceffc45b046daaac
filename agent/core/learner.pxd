import cython

from agent.core.adwin cimport Adwin
from agent.core.detector cimport Detector
from agent.core.history cimport History
from agent.core.recipe cimport Recipe
from agent.core.repository cimport Repository
from agent.core.tree cimport Tree
from agent.core.trial cimport Trial
from agent.core.window cimport Window

cdef int DRIFT, EVICT, FALSE_NEGATIVE, FALSE_POSITIVE, NEW, PLAIN, REPAIR
cdef int SWITCH, LARGEST, NOBODY, CATCH_UP


@cython.final
cdef class Learner:
    cdef public Recipe recipe
    cdef public Tree restore_point
    cdef public Repository repository
    cdef public Window window
    cdef public History history
    cdef public Detector detector
    cdef public list trials
    cdef public int[::1] totals
    cdef public int active, origin, tenure, tested, restored_at, fresh
    cdef public int fresh_rows, pupil, next_age, last_age
    cdef public bint at_transition, born, choosing

    cpdef int model(self)
    @cython.locals(tree=Tree, slot=int)
    cpdef int step(self, int step)
    cdef void _first_step(self)
    cdef void _adapt(self, int loss)
    @cython.locals(tree=Tree)
    cdef void _train(self, int slot, int age)
    @cython.locals(_=int)
    cdef void _catch_up(self)
    cdef void _drift(self)
    @cython.locals(age=int, habit=int, excess=int, best=int, rows=int, likelihood=int)
    cdef int _rows_since_rise(self)
    @cython.locals(age=int, lead=int, best=int, rows=int)
    cdef int _rows_since_overtaken(self, int rival)
    @cython.locals(slot=int, least=int, handicap=int)
    cdef void _choose(self)
    @cython.locals(slot=int, index=int, stored=bint, best=int)
    cdef void _set_restore_point(self, bint at_transition, int rows)
    cdef Trial _trial(self, int index)
    @cython.locals(trial=Trial, index=int, lead=int, advantage=int)
    cdef void _test_alternatives(self, int loss)
    @cython.locals(wrong_choice=bint)
    cdef void _backtrack(self, int winner)
    cdef void _undo_training(self, int rows)
    @cython.locals(is_new=bint)
    cdef void _hand_over(self, int slot, int rows, int since, int error)
    cdef void _evict(self, int slot)
    cdef void _record(self, int kind, int since, int model, int previous, int detail)
    @cython.locals(slot=int)
    cpdef void forget_feature(self, int feature, int neutral)
