import cython

from agent.core.fixed cimport copy, log_of, reading_of
from agent.core.levels cimport level_of
from agent.core.recipe cimport Recipe
from agent.core.sensor cimport Sensor
from agent.core.town cimport Town


@cython.final
cdef class Network:
    cdef public object make_detector, options, leaps, results
    cdef public int[::1] starts, columns, cells, wanted
    cdef public int ticks, minute
    cdef public list taken, names, ranked, sensors
    cdef public Town town

    @cython.locals(sensor=Sensor)
    cdef Sensor _new_sensor(self)
    cdef Sensor _named(self, object name)
    cdef Sensor _sensor(self, int rank)
    @cython.locals(row=cython.int[::1])
    cpdef step(self, object readings, int minute)
    @cython.locals(table=cython.int[::1], times=cython.int[::1], cells=cython.int[::1], row=int)
    cpdef object run(self, object readings, object minutes)
    @cython.locals(sensor=Sensor, rank=int, eventful=bint)
    cdef bint _step(self, int[::1] readings, int at, int minute) except? -1
    @cython.locals(sensor=Sensor, rank=int)
    cdef _judge(self, int[::1] readings, int at, int minutes)
    @cython.locals(level=int)
    cdef _report(self, Sensor sensor, int reading, int at)
    @cython.locals(rank=int)
    cdef _collect_events(self)
@cython.locals(slot=int)
cdef _renumber(Sensor sensor, list moved)
