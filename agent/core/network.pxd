import cython

from agent.core.fixed cimport copy, log_of, reading_of
from agent.core.recipe cimport Recipe
from agent.core.sensor cimport Sensor
from agent.core.town cimport Town

cdef int ABSENT, AMEND_REACH, DOUBTED, GOOD, INFERRED, LARGEST, MAX_READING
cdef int MAX_SENSORS, MEASURED, MISSING, NOBODY, NONE, ONE, RANGE
cdef int WIDTH, LAST_FLAG


@cython.final
cdef class Network:
    cdef public object make_detector, options, leaps, results
    cdef public int[::1] breakpoints, columns, cells, wanted
    cdef public int ticks, minute
    cdef public list taken, names, ranked, sensors
    cdef public Town town

    @cython.locals(sensor=Sensor)
    cdef Sensor _new_sensor(self)
    cdef Sensor _named(self, object name)
    cdef Sensor _sensor(self, int rank)
    @cython.locals(row=cython.int[::1])
    cpdef void step(self, object readings, int minute)
    @cython.locals(table=cython.int[::1], times=cython.int[::1], cells=cython.int[::1], row=int)
    cpdef object run(self, object readings, object minutes)
    @cython.locals(sensor=Sensor, rank=int, eventful=bint)
    cdef bint _step(self, int[::1] readings, int at, int minute)
    @cython.locals(sensor=Sensor, rank=int)
    cdef void _judge(self, int[::1] readings, int at, int minutes)
    @cython.locals(level=int)
    cdef void _report(self, Sensor sensor, int reading, int at)
    @cython.locals(rank=int)
    cdef void _collect_events(self)
@cython.locals(slot=int)
cdef void _renumber(Sensor sensor, list moved)
