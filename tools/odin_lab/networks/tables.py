"""The figures of a comparison as tables, for the terminal and the report."""

from collections.abc import Iterator

from odin_lab.display import Figures, Grid, cell, kilobytes


def summary_grid(title: str, found: Figures) -> Grid:
    test, note = found["tests"]["kappa"], "Too few sensors or methods for Friedman's test."
    ranks = {method: f"{rank:.1f}" for method, rank in test["mean_ranks"].items()} if test else {}
    if test:
        ranks |= {method: f"{ranks[method]} †" for method in test["level_with_best"]}
        note = (
            f"Friedman's test of kappa over {test['sensors']} sensors: p = {test['friedman_p']:.2g}. "
            "† Not told apart from the best by Nemenyi's test at 5%, "
            f"which takes {test['nemenyi_critical_difference']:.1f} ranks."
        )
    rows = [
        [
            method,
            own["kappa"],
            own["mrr"],
            cell(own["mae"], ".2f"),
            cell(own["coverage"], ".1%"),
            ranks.get(method),
            cell(own["seconds"], ".3f"),
            kilobytes(own["bytes"]),
        ]
        for method, own in found["methods"].items()
    ]
    return Grid(
        f"{title}: {found['scored']:,} hidden readings of {len(found['targets'])} "
        f"of {found['sensors']} sensors, in {found['steps']:,} steps of {found['step_seconds']:,} s",
        ["Method", "Kappa", "MRR", "MAE µg/m³", "In interval", "Rank", "CPU s/sensor", "kB/sensor"],
        rows,
        note,
    )


def detail_grids(found: Figures) -> Iterator[Grid]:
    yield _age_grid("Mean absolute error in µg/m³, by steps since the last reading", found)
    if "sample" in found:
        yield _age_grid("The same in the sample", found["sample"])
    first, own = next(iter(found["methods"].items()))
    yield Grid(
        f"Confusion matrix of {first}: true levels down, estimated levels across",
        ["Level", *map(str, range(len(own["confusion"])))],
        [[level, *row] for level, row in enumerate(own["confusion"].tolist())],
    )


def _age_grid(title: str, found: Figures) -> Grid:
    counts = next(iter(found["methods"].values()))["readings_by_gap_age"]
    rows = [
        [name, *(cell(mae, ".2f") for mae in own["mae_by_gap_age"].values())]
        for name, own in found["methods"].items()
    ]
    return Grid(title, ["Method", *counts], [*rows, ["(readings)", *counts.values()]])
