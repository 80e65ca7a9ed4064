"""Charts as the JSON that frontend/charts draws from a `data-chart` attribute."""

import json
from collections.abc import Iterable, Mapping, Sequence

from apps.jobs.calibration import Load
from apps.jobs.cost_model import Installation


def bars(
    title: str, x: Iterable[str], series: Mapping[str, Iterable[float | None]], **options: object
) -> str:
    drawn = [{"name": name, "values": list(values)} for name, values in series.items()]
    return json.dumps({"kind": "bars", "title": title, "x": list(x), "series": drawn, **options})


def damping_curve(loads: Sequence[Load], installation: Installation) -> str:
    measured = {round(load.volunteers, 1): load.work for load in loads}
    reach = max(2 * max(measured), 8)
    crowds = sorted({*measured, *(round(reach ** (step / 24), 1) for step in range(25))})
    ideal = [installation.pace * crowd for crowd in crowds]
    fitted = [work * installation.damping(crowd) for work, crowd in zip(ideal, crowds, strict=True)]
    # Left to rise, the undamped line would flatten the other two.
    ceiling = 2 * max(*measured.values(), *fitted)
    series = [
        {"name": "Measured", "values": [measured.get(crowd) for crowd in crowds], "dots": True},
        {"name": "Undamped", "values": [work if work <= ceiling else None for work in ideal]},
        {"name": "The forecast's curve", "values": fitted},
    ]
    if not installation.contention:
        del series[1]
    labels = {"xLabel": "volunteers at once", "yLabel": "seconds of work a second"}
    title = "Throughput against concurrent volunteers"
    return json.dumps({"kind": "line", "title": title, "x": crowds, "series": series, **labels})
