from reviewapp.projects.plots import Plot, Series


def test_each_of_a_dozen_bars_has_its_name():
    names = [f"LABEL{n}" for n in range(12)]
    bars = Series("Accepted", [(n, 0.5) for n in range(12)], "bars")
    plot = Plot("", "", "", ["Label"], [[name] for name in names], [bars], categories=names, shares=True)
    assert [name for _, name in plot.drawing["x_ticks"]] == names
