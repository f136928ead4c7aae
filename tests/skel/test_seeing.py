"""Programs as text and drawings; traces; progress bars."""

import json
import operator
import time

import graphviz
import matplotlib
import numpy as np
import pytest

import skel
from skel import farm, loop, pipe, reduce


def nap(item):
    time.sleep(0.02)
    return item


GROW = loop(pipe(farm(nap, ordered=False, using={"table": skel.share(1)}), str), priority=len)


def test_a_program_prints_as_its_structure():
    assert repr(GROW) == "loop(pipe(farm(nap, using={table}, ordered=False), str), priority=len)"
    total = pipe(skel.map(max, over=skel.Blocks("ab")), reduce(operator.add, keep=True))
    assert repr(total) == "pipe(map(max, over=<2 blocks>), reduce(add, keep=True))"
    assert (
        repr(skel.divide_and_conquer(list, max, is_small=bool, solve=abs))
        == "divide_and_conquer(list, max, is_small=bool, solve=abs)"
    )


def test_a_drawing_shows_the_flow_and_the_feedback_edge():
    lines = [line.strip() for line in GROW.to_dot().splitlines()]
    node = {name: next(x.split()[0] for x in lines if f'"{name}"]' in x) for name in ("nap", "str")}
    assert {f"items -> {node['nap']};", f"{node['nap']} -> {node['str']};"} <= set(lines)
    assert any(line.startswith(f"{node['str']} -> {node['nap']} [label=Again") for line in lines)
    assert "loop priority=len" in GROW._repr_html_()


def test_names_stay_text_in_drawings():
    def odd(item):
        return item

    odd.__name__ = 'a"\\n<i>b'
    assert r'label="a\"\\n<i>b"' in farm(odd).to_dot()
    assert "<i>" not in farm(odd)._repr_html_()


def test_graphviz_reads_the_drawing():
    try:
        assert "nap" in graphviz.Source(GROW.to_dot()).pipe(format="svg", encoding="utf-8")
    except graphviz.ExecutableNotFound:
        pytest.skip("Graphviz is not installed")


def test_a_trace_accounts_for_every_task(runtime, tmp_path):
    with skel.trace() as trace:
        pipe(farm(nap, batch=2), len).run([np.ones(10_000)] * 4 + [np.zeros(10_000)] * 4)
    farm(nap)(0)
    summary = trace.summary()
    assert summary[["tasks", "items"]].to_dict("index") == {
        "nap": {"tasks": 4, "items": 8},
        "len": {"tasks": 8, "items": 8},
    }
    napping = summary.loc["nap"]
    assert napping.compute >= 0.16 and napping.idle >= 0
    assert (napping.transfer > 0) == (napping.bytes > 8 * 80_000) == runtime.remote

    trace.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    naps = [event for event in events if event["name"] == "nap"]
    assert len({event["tid"] for event in naps}) == runtime.workers
    assert len(naps) == 4 and all(event["dur"] >= 40_000 for event in naps)


def test_idle_time_is_charged_to_the_stage_that_was_kept_waiting():
    with skel.threads(2), skel.trace() as trace:
        pipe(nap, farm(abs)).run(n for n in [1])  # of unknown length, so a worker gets it
    assert trace.summary().idle.to_dict() == {"nap": 0, "abs": pytest.approx(0.52, abs=0.5)}


def test_a_trace_plots_a_timeline_and_costs(on_dask):
    matplotlib.use("Agg")
    with skel.trace() as trace:
        assert trace.summary().empty
        farm(nap).run(range(4))
    timeline, costs = trace.plot().axes
    assert [label.get_text() for label in timeline.get_yticklabels()] == ["worker 0", "worker 1"]
    assert [len(points.get_offsets()) for points in costs.collections] == [4, 4]


def test_progress_shows_on_request_only(capsys):
    program = pipe(farm(abs), str)
    assert program.run([-1, -2, -3]) == ["1", "2", "3"] and capsys.readouterr() == ("", "")
    assert program.run([-1, -2, -3], progress=True) == ["1", "2", "3"]
    out, shown = capsys.readouterr()
    rows = {line.split()[0] for line in shown.splitlines() if "3/3" in line}
    assert not out and rows == {"results", "abs", "str"}
