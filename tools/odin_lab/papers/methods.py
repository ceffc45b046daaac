"""Stream methods that are another method with a change of settings."""

from functools import partial

from odin_lab.papers.dvfdtc import dvfdtc
from odin_lab.streams.own import airstream

# One model and no repair leave the core's learner with nothing but Fan's four-way choice at a drift.
fan = partial(airstream, models=1, repair=False, old_data=True)
dvfdtc_real_only = partial(dvfdtc, self_labelling=False)
