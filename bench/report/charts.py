"""The charts of docs/performance.md."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .tool import Row


def draw(results: dict[str, list[Row]], directory: Path) -> None:
    # Text stays text, and the same results give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ringless"})
    for name, chart in [("schemes", schemes), ("latency", latency)]:
        figure = Figure(figsize=(8, 5), layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        chart(axes, results[name])
        figure.savefig(directory / f"{name}.svg", metadata={"Date": None, "Creator": None})


def schemes(axes: Axes, rows: list[Row]) -> None:
    rows = [row for row in rows if not row["scheme"].startswith("eFrodo")]
    rows.sort(key=lambda row: -row["exchange_w"])
    ours = ("Frodo", "NewHope", "BCNS")
    colours = ["tab:blue" if row["scheme"].startswith(ours) else "tab:gray" for row in rows]
    bars = axes.barh([r["scheme"] for r in rows], [r["exchange_w"] for r in rows], color=colours)
    axes.bar_label(bars, [f"{sum(row['bytes']):,} B" for row in rows], padding=3)
    axes.set(xscale="log", xlabel="Time for an exchange, in W; and the bytes that it sends")


def latency(axes: Axes, rows: list[Row]) -> None:
    for group in dict.fromkeys(row["group"] for row in rows):
        points = [(r["per_second"][1], r["connection_ms"][1]) for r in rows if r["group"] == group]
        axes.plot(*zip(*points, strict=True), marker="o", label=group)
    axes.set(xlabel="Connections a second, with 1 to 16 clients", ylabel="Connection time, ms")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend()
