"""`make bench`: Barnraise and its peers side by side, with every answer checked. See docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

import tests.isolation  # noqa: F401 - keeps the run away from any real installation
from benchmarks import (
    analytics_pages,
    browser_rows,
    crowd_rows,
    forecast_error,
    frame_rate,
    peer_rows,
    scale_rows,
    sharing_rows,
)
from benchmarks.bench import Bench
from benchmarks.interfaces.rows import interfaces

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        peer_rows.counting,
        peer_rows.sorting,
        peer_rows.three_lines,
        browser_rows.heavy_job,
        crowd_rows.dispatch,
        crowd_rows.latency,
        browser_rows.eight_on_a_slow_link,
        sharing_rows.eight_on_the_server,
        sharing_rows.one_slow_job,
        sharing_rows.never_slower,
        scale_rows.ten_times_the_data,
        scale_rows.ten_times_the_entries,
        interfaces,
        frame_rate.snake,
        analytics_pages.analytics,
        forecast_error.forecast,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of: {', '.join(PARTS)}")
parser.add_argument("--scale", type=float, default=1, help="multiplies every input's size")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "barnraise-bench")
parser.add_argument("--charts", type=Path, help="where to draw the charts; by default, the folder")
options = parser.parse_args()
if unknown := set(options.parts) - PARTS.keys():
    parser.error(f"there is no part {unknown.pop()}")

charts = options.charts or options.folder
with Bench(options.folder, scale=options.scale, repeats=options.repeats, charts=charts) as bench:
    for name in options.parts or PARTS:
        PARTS[name](bench)
print("| work | measured | target | |", "|---|---|---|---|", *bench.rows, sep="\n")
