import cython

from agent.core.adwin cimport Adwin
from agent.core.detector cimport Detector
from agent.core.history cimport History
from agent.core.lesson cimport Lesson
from agent.core.old_data cimport OldData
from agent.core.recipe cimport Recipe
from agent.core.repair cimport Repair
from agent.core.repository cimport Repository
from agent.core.self_training cimport SelfTraining
from agent.core.shift cimport Shift
from agent.core.tree cimport Tree
from agent.core.window cimport Window


@cython.final
cdef class Learner:
    cdef public Recipe recipe
    cdef public list trees
    cdef public Repository repository
    cdef public Window window
    cdef public History history
    cdef public Detector detector
    cdef public Shift shift
    cdef public Lesson lesson
    cdef public Repair repair
    cdef public SelfTraining self_training
    cdef public OldData old_data
    cdef public int active, origin, tenure, fresh, fresh_rows, mistakes_lately
    cdef public int mistakes_usually
    cdef public bint born, choosing

    cpdef int model(self) except? -1
    @cython.locals(tree=Tree)
    cpdef int predict(self) except? -1
    @cython.locals(tree=Tree, labelled=bint, everyone=bint)
    cpdef int step(self, int step) except? -1
    cdef _learn(self, Tree tree, int loss, bint labelled)
    cdef _adapt(self, int loss, bint labelled, bint everyone)
    @cython.locals(habit=int, hurts=bint)
    cdef void _drift(self, bint labelled)
    @cython.locals(due=bint, fresh=int)
    cdef void _judge(self)
    @cython.locals(slot=int, least=int, total=int)
    cdef int _best_stored(self, int rows) except? -1
    cdef void _choose(self, int slot, int rows)
    cdef void _begin_trials(self, int rows, bint at_transition)
    @cython.locals(wrong_choice=bint, since=int, rows=int)
    cdef void _backtrack(self, int winner)
    @cython.locals(known=int, age=int)
    cdef int _rows_behind(self, int rival) except? -1
    cdef void _undo_self_training(self)
    cdef void _undo_training(self, int rows)
    @cython.locals(is_new=bint)
    cdef void _hand_over(self, int slot, int rows, int since, int error)
    cdef void _evict(self, int slot)
    cdef void _record(self, int kind, int since, int model, int previous, int detail)
    @cython.locals(tree=Tree, index=int)
    cpdef void forget_feature(self, int feature, int neutral)
