"""Draws a line chart from JSON on standard input. Only the peers' environment has Matplotlib."""

import json
import sys

from matplotlib import rcParams
from matplotlib.figure import Figure

chart = json.load(sys.stdin)
rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "barnraise",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)
figure = Figure(figsize=(6.4, 3.4), layout="constrained")
axes = figure.subplots()
for (name, values), marker in zip(chart["series"].items(), "os^", strict=False):
    axes.plot(chart["x"], values, marker=marker, label=name)
axes.set(xlabel=chart["x_label"], ylabel=chart["y_label"], xscale=chart["x_scale"], ylim=(0, None))
axes.set_xticks(chart["x"], [f"{x:,}" for x in chart["x"]])
axes.minorticks_off()
axes.grid(axis="y", alpha=0.3)
axes.legend(frameon=False)
figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})
