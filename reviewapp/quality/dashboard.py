"""Turns the stored figures into the dashboard's plots."""

from collections import defaultdict
from datetime import date
from typing import Any

from reviewapp.projects.plots import Plot, Series
from reviewapp.quality.templatetags.quality import interval, level, number, percent, target

Figures = dict[str, Any]


def plots(figures: Figures, max_error: float) -> list[Plot]:
    calibration, calls = figures["calibration"], figures["calls"]
    return [
        _pace(figures["pace"]),
        _reliability(calibration),
        trade_off(calibration["trade_off"], max_error),
        _confidence(figures["confidence"]),
        _agreement(figures["agreement"]),
        *(_calls(calls["days"]) if calls["days"] else ()),
    ]


def _day(text: str) -> str:
    day = date.fromisoformat(text)
    return f"{day.day} {day:%b}"


def _pace(pace: Figures) -> Plot:
    days, left = pace["days"], pace["days_left"]
    outlook = ""
    if left and left < 90:  # A slower pace is that of someone who is only trying it out.
        outlook = f" At the last week's pace, the queue takes {max(left, 0.1):,.1f} more days."
    return Plot(
        "Backlog and pace",
        f"Items left open at the end of each day, and the decisions made on it.{outlook}",
        "",
        ["Day", "Open items", "Decisions", "In bulk", "Median seconds"],
        [
            [d["day"], *(number(d[n]) for n in ("open_items", "decisions", "bulk")), number(d["seconds"], 1)]
            for d in days
        ],
        [
            Series("Decisions", [(i, d["decisions"]) for i, d in enumerate(days)], "bars"),
            Series("Open items", [(i, d["open_items"]) for i, d in enumerate(days)]),
        ],
        "Day",
        [_day(d["day"]) for d in days],
    )


def _reliability(calibration: Figures) -> Plot:
    bands = calibration["reliability"]
    gap = f" The mean gap is {calibration['error'] * 100:.1f} points." if bands else ""
    return Plot(
        "Can the confidence be believed?",
        f"A reliability diagram: dots under the diagonal mean that the confidence is too high.{gap}",
        f"This needs 20 decisions on values that have a confidence. There are {calibration['decisions']}.",
        ["Confidence", "Mean", "Right", "95% interval", "Decisions"],
        [
            [
                f"{b['low']:.1f} to {b['high']:.1f}",
                percent(b["score"]),
                percent(r["value"]),
                interval(r),
                number(r["count"]),
            ]
            for b in bands
            if (r := b["right"])
        ],
        [
            Series(
                "Exactly right, with its interval",
                [(b["score"], b["right"]["value"]) for b in bands],
                "dots",
                [(b["score"], b["right"]["low"], b["right"]["high"]) for b in bands],
            ),
            Series("A perfect confidence", [(0, 0), (1, 1)], "guide"),
        ],
        "Confidence",
        shares=True,
    )


def trade_off(points: list[Figures], max_error: float | None) -> Plot:
    points = [point for point in points if point["decisions"] >= 10]
    series = [
        Series("Estimated error", [(p["coverage"], p["error"]) for p in points]),
        Series("Upper bound", [(p["coverage"], p["upper"]) for p in points]),
    ]
    if max_error:
        series.append(Series(f"Limit of {target(max_error)}", [(0, max_error), (1, max_error)], "guide"))
    return Plot(
        "Error against coverage",
        "Each dot is a threshold. Further right, people review less, and more of what passes is wrong.",
        "This needs some 20 decisions on values that have a confidence and no flag.",
        ["Threshold", "Accepted", "To review", "Error", "Upper bound", "Decisions"],
        [
            [
                level(p["threshold"]),
                *map(percent, (p["coverage"], 1 - p["coverage"], p["error"], p["upper"])),
                number(p["decisions"]),
            ]
            for p in points
        ],
        series,
        "Share of values accepted automatically",
        shares=True,
    )


def _confidence(confidence: Figures) -> Plot:
    rows = confidence["days"]
    days = sorted({row["day"] for row in rows})
    lines = defaultdict(list)
    for row in rows:
        lines[f"{row['engine']} {row['version']}".strip()].append((days.index(row["day"]), row["mean"]))
    return Plot(
        "Confidence over time",
        "The mean raw confidence of each day's values, for each version of a model or prompt.",
        "No value has a confidence yet.",
        ["Day", "Engine and version", "Mean", "Spans in the sample"],
        [[r["day"], f"{r['engine']} {r['version']}", percent(r["mean"]), number(r["spans"])] for r in rows],
        [Series(name, points) for name, points in lines.items()],
        "Day",
        [_day(day) for day in days],
        shares=True,
    )


def _agreement(pairs: list[Figures]) -> Plot:
    return Plot(
        "Agreement between reviewers",
        "How often two reviewers, blind to each other, gave the same answer: the same value, or for a "
        "span the same edges too.",
        "Send a share of the items to two reviewers, in the settings, to see this.",
        ["Reviewers", "Same answer", "95% interval", "Cohen's kappa", "Items"],
        [
            [
                f"{n}. {' and '.join(p['reviewers'])}",
                percent(s["value"]),
                interval(s),
                number(p["kappa"], 2),
                number(s["count"]),
            ]
            for n, p in enumerate(pairs, 1)
            if (s := p["same"])
        ],
        [
            Series(
                "Same answer, with its interval",
                [(i, p["same"]["value"]) for i, p in enumerate(pairs)],
                "dots",
                [(i, p["same"]["low"], p["same"]["high"]) for i, p in enumerate(pairs)],
            )
        ],
        "Pair of reviewers, as in the table",
        [f"Pair {n + 1}" for n in range(len(pairs))],
        shares=True,
    )


def _calls(days: list[Figures]) -> list[Plot]:
    def plot(title: str, note: str, **names: str) -> Plot:
        return Plot(
            title,
            note,
            "The server reported none.",
            ["Day", "Calls", *names.values()],
            [[day["day"], *(number(day[key]) for key in ("calls", *names))] for day in days],
            [Series(name, [(i, day[key]) for i, day in enumerate(days)]) for key, name in names.items()],
            "Day",
            [_day(day["day"]) for day in days],
        )

    return [
        plot(
            "Validation failures and retries",
            "Replies that stayed unusable, corrections asked for, and requests sent again.",
            failures="Failures",
            retries="Corrections",
            transport_retries="Sent again",
        ),
        plot(
            "Latency", "Milliseconds for one call to the model.", median_ms="Median", p95_ms="95th percentile"
        ),
        plot(
            "Tokens", "As the server reported them.", prompt_tokens="Prompt", completion_tokens="Completion"
        ),
    ]
