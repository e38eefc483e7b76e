"""Curves with bands, and heat maps, as pictures. They know nothing of what they show."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from lisac.diagnostics import printable, refusal
from lisac.extras import require
from lisac.files import write_files

FORMATS = ("svg", "png", "pdf")

_PANEL_INCHES = 5.4, 3.3
_COLOURS = "#0b5cad", "#d55e00", "#00845c", "#a23b8f", "#8a6d00", "#3f9fd8", "#555555"
_MOST_MARKERS, _MOST_TICKS = 40, 8
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a sentence is just that.
    "svg.fonttype": "none",
    "svg.hashsalt": "lisac",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@dataclass(frozen=True)
class Curve:
    """A line through `y`, a band from `low` to `high`, or both. NaN and infinity leave gaps."""

    label: str
    x: Sequence[float]
    y: Sequence[float] = ()
    low: Sequence[float] = ()
    high: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    levels: Sequence[str] = ()
    """Names for the values 0, 1, ..., where those are no numbers."""
    threshold: float | None = None


@dataclass(frozen=True)
class HeatMap:
    title: str
    x_label: str
    y_label: str
    x: Sequence[float]
    y: Sequence[float]
    rows: Sequence[Sequence[float]]
    """One for each of `y`."""
    levels: Sequence[str] = ()


Panel: TypeAlias = Chart | HeatMap


def picture_format(path: str | Path) -> str:
    """Call this before long work: it refuses what `save` would."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise refusal(f"cannot plot to {path}", "end the file's name in .svg, .png or .pdf")
    require_matplotlib()
    return suffix


def save(panels: Sequence[Panel], path: str | Path) -> None:
    write_files({Path(path): render(panels, picture_format(path))})


def render(panels: Sequence[Panel], format: str) -> bytes:
    """One picture, with the panels in two columns."""
    matplotlib = require_matplotlib()
    from matplotlib.figure import Figure

    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    width, height = _PANEL_INCHES
    with matplotlib.rc_context(_STYLE):
        figure = Figure((width * columns, height * rows), dpi=150, layout="constrained")
        for position, panel in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, position)
            axes.set_title(printable(panel.title), wrap=True)
            axes.set(xlabel=printable(panel.x_label), ylabel=printable(panel.y_label))
            if isinstance(panel, Chart):
                _draw_chart(axes, panel)
            else:
                _draw_heat_map(axes, panel)
        figure.savefig(picture := io.BytesIO(), format=format)
    return picture.getvalue()


def _draw_chart(axes: Any, chart: Chart) -> None:
    colours: Sequence[Any] = _COLOURS
    if len(chart.curves) > len(_COLOURS):
        colours = require_matplotlib().colormaps["viridis"].resampled(len(chart.curves)).colors
    handles = [_draw_curve(axes, *pair) for pair in zip(chart.curves, colours, strict=False)]
    if chart.threshold is not None:
        axes.axhline(chart.threshold, color="#b3261e", linestyle="--", linewidth=1)
    if chart.levels:
        axes.set_yticks(range(len(chart.levels)), chart.levels)
    if all(x == int(x) for curve in chart.curves for x in curve.x):
        axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(color="#e3e3e3", linewidth=0.6)
    axes.set_axisbelow(True)
    if any(curve.label for curve in chart.curves):
        axes.legend(handles, [printable(curve.label) for curve in chart.curves])


def _draw_curve(axes: Any, curve: Curve, colour: Any) -> Any:
    style = {"color": colour, "marker": "o" if len(curve.x) <= _MOST_MARKERS else "", "ms": 3}
    if curve.low:
        edges = _finite(curve.low), _finite(curve.high)
        axes.fill_between(curve.x, *edges, color=colour, alpha=0.2, linewidth=0)
    lines = [curve.y] if curve.y else [curve.low, curve.high]
    return [axes.plot(curve.x, _finite(line), linewidth=1.4, **style)[0] for line in lines][-1]


def _draw_heat_map(axes: Any, heat: HeatMap) -> None:
    options = {}
    if steps := len(heat.levels):
        colours = require_matplotlib().colormaps["cividis"].resampled(steps)
        options = {"cmap": colours, "vmin": -0.5, "vmax": steps - 0.5}
    cells = [_finite(row) for row in heat.rows]
    mesh = axes.pcolormesh(heat.x, heat.y, cells, shading="nearest", **options)
    bar = axes.figure.colorbar(mesh, ax=axes)
    if heat.levels:
        bar.set_ticks(range(steps), labels=heat.levels)
    for axis, values in ((axes.xaxis, heat.x), (axes.yaxis, heat.y)):
        ticks = values[:: math.ceil(len(values) / _MOST_TICKS)]
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])


def _finite(values: Sequence[float]) -> list[float]:
    return [value if math.isfinite(value) else math.nan for value in values]


def require_matplotlib() -> Any:
    return require("matplotlib", "plot", "plotting")
