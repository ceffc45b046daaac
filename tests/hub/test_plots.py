from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from agent.store import Entry
from odin_plots import NARROW, Place, png, positions_plot, sensor_plot, svg, transitions_plot


def rows(count):
    return 1_782_864_000 + 60 * np.arange(count), np.tile(np.array([100, 1, 1, -1, -1, 3, 0]), (count, 1))


def texts(figure):
    return [each.text for each in ElementTree.fromstring(svg(figure)).findall(".//{*}text")]


def line(figure, label):
    (found,) = [each for axes in figure.axes for each in axes.lines if each.get_label() == label]
    return found


def test_a_year_is_thinned_and_keeps_a_single_peak_dip_and_estimate():
    times, results = rows(525_600)
    results[123_457, 0], results[234_567, 0], results[400_001] = 9990, 3, (555, 3, 2, 400, 700, 3, 0)
    figure = sensor_plot(times, results, width=NARROW)
    measured, inferred = (line(figure, label).get_ydata() for label in ("Measured", "Inferred"))
    assert (measured.min(), measured.max(), np.nanmax(inferred)) == (0.3, 999, 55.5)
    assert len(measured) <= 2 * NARROW and len(svg(figure)) < 60_000


def test_measurements_at_every_other_step_are_not_hidden_by_the_estimates():
    times, results = rows(2000)
    results[::2, 2] = 2
    figure = sensor_plot(times, results, width=NARROW)
    assert line(figure, "Measured").get_zorder() > line(figure, "Inferred").get_zorder()


def test_no_line_crosses_a_stretch_without_rows():
    times, results = rows(200)
    times[100:] += 86400
    assert np.isnan(line(sensor_plot(times, results), "Measured").get_ydata()).any()


def test_drifts_and_repairs_are_marked_at_their_times():
    times, results = rows(500)
    events = [
        Entry(times[n], times[0], "a", kind) for n, kind in ((100, "drift"), (200, "evict"), (300, "repair"))
    ]
    figure = sensor_plot(times, results, events)
    for label, place in (("Drift", 100), ("Repair", 300)):
        assert line(figure, label).get_xdata().tolist() == [times[place] / 86400]


def test_the_strip_of_levels_follows_the_breakpoints_that_made_the_rows():
    times, results = rows(2)
    results[:, :2] = (120, 0), (121, 1)
    good = sensor_plot(times, results).axes[0].collections[-1].get_paths()[0]
    assert good.vertices[:, 1].max() == 12.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_few_rows_or_only_empty_ones_can_be_drawn(count):
    times, results = rows(count)
    for each in (results, np.tile(np.array([-1, -1, 0, -1, -1, -1, 0]), (count, 1))):
        assert png(sensor_plot(times, each)).startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
def test_names_stay_text_and_the_svg_needs_no_styles():
    names = ["$x^{2$", "<script>&", r"a\$b", "北京"]
    figure = positions_plot([Place(name, n, n, n) for n, name in enumerate([*names, "a\0b"])])
    assert {*names, "a\ufffdb"} <= set(texts(figure))
    assert "style" not in svg(figure, title='\0"<') and "<script" not in svg(figure)


def test_positions_keep_their_shape_across_the_date_line():
    places = [Place("w", 60, 179.99), Place("e", 60, -179.99), Place("n", 60.01, 179.99)]
    west, east, north = positions_plot(places).axes[0].lines[0].get_xydata()
    assert east[0] - west[0] == pytest.approx(north[1] - west[1], rel=0.01)


def test_transitions_are_counted_in_each_direction():
    found = texts(transitions_plot(np.array([-1, 4, 4, 7, 4, -1, 7, 4, 7, 9, 9, 4])))
    assert sorted(text for text in found if "×" in text) == ["1×", "1×", "2×", "3×"]
    assert [text for text in found if "%" in text] == ["50%", "30%", "20%"]
    for column in ([], [-1, 4, 4]):
        assert texts(transitions_plot(np.array(column, int))) == ["No change of model in this period"]


def test_threads_draw_the_same_as_one():
    def draw(_):
        return texts(sensor_plot(*rows(3000)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(8))) == [draw(0)] * 8
