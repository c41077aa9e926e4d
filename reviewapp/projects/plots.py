"""Lays out a plot for templates/quality/plot.html, which draws it as SVG beside its table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 56, 484, 12, 196
_STYLES = 5  # In static/quality/quality.css. Each has its own dashes, so colour is not the only signal.


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float | None]]
    kind: str = "line"  # Or: bars, dots, guide (a line that is not data).
    ranges: Sequence[tuple[float, float | None, float | None]] = ()  # (x, low, high)


@dataclass(frozen=True)
class Plot:
    title: str
    note: str  # How to read it.
    empty: str  # What would fill it.
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    series: Sequence[Series] = ()
    x_title: str = ""
    categories: Sequence[str] = ()  # The names of x = 0, 1, 2... Without them, x is a share.
    shares: bool = False  # Whether y is a share.

    @property
    def drawing(self) -> dict[str, Any] | None:
        heights = [y for s in self.series for _, y in s.points if y is not None]
        if not self.rows or not heights:
            return None
        heights += [high for s in self.series for _, _, high in s.ranges if high is not None]
        step = _step(max(heights) or 1, whole=not self.shares)
        steps = max(math.ceil(max(heights) / step - 1e-9), 1)
        count = len(self.categories)

        def x(value: float) -> float:
            return round(LEFT + (RIGHT - LEFT) * ((value + 0.5) / count if count else value), 1)

        def y(value: float) -> float:
            return round(BOTTOM - (BOTTOM - TOP) * value / (step * steps), 1)

        levels = [n * step for n in range(steps + 1)]
        named = list(enumerate(self.categories))[:: math.ceil(count / 20) or 1]
        across = named if count else [(n / 4, f"{n / 4:.0%}") for n in range(5)]
        width = round(min(0.6 * (RIGHT - LEFT) / (count or 1), 40), 1)
        return {
            "y_ticks": [(y(v), f"{v * 100:g}%" if self.shares else f"{v:,.0f}") for v in levels],
            "slanted": count > 7,  # Level names would run into each other.
            "x_ticks": [(x(value), name if len(name) <= 10 else name[:9] + "…") for value, name in across],
            "series": [_shapes(s, index % _STYLES, x, y, width) for index, s in enumerate(self.series)],
        }


def _step(top: float, *, whole: bool) -> float:
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top / (unit * factor) <= 5 + 1e-9)
    return float(max(step, 1) if whole else step)


def _shapes(
    series: Series, style: int, x: Callable[[float], float], y: Callable[[float], float], width: float
) -> dict[str, Any]:
    points = [(x(a), y(b)) for a, b in series.points if b is not None]
    bars = [(round(a - width / 2, 1), b, width, round(BOTTOM - b, 1)) for a, b in points]
    return {
        "name": series.name,
        "kind": series.kind,
        "style": style,
        "line": " ".join(f"{a},{b}" for a, b in points) if series.kind in ("line", "guide") else "",
        "dots": points if series.kind in ("line", "dots") else [],
        "bars": bars if series.kind == "bars" else [],
        "ranges": [
            (x(a), y(low), y(high)) for a, low, high in series.ranges if low is not None and high is not None
        ],
    }
