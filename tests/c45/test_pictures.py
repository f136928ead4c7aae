import itertools
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import pytest

from c45 import C45BoostClassifier, C45Classifier, C45RulesClassifier
from c45.cli import main
from c45.views.webpage import trees
from skel.tables import DataError

matplotlib.use("agg")


@pytest.fixture(scope="module")
def model(adult):
    return C45Classifier().fit(*adult[:2])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.nodes, self.depth, self.deepest = [], [], 0, 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.nodes += [int(value) for name, value in attrs if name == "data-node"]
        self.depth += tag == "details"
        self.deepest = max(self.depth, self.deepest)

    def handle_endtag(self, tag):
        self.depth -= tag == "details"

    def handle_data(self, data):
        self.texts.append(data.strip())


def words(odd_text):
    _, X, y = odd_text
    return {*X.iloc[:, 0], *y}


def test_odd_text_stays_text(odd_text):
    model, name = odd_text[0], odd_text[1].columns[0]
    ax = model.plot()
    ax.figure.canvas.draw()
    assert not any(text.get_parse_math() for text in ax.texts)
    for texts in (svg_texts(model.to_svg()), [text.get_text() for text in ax.texts]):
        assert {name, *words(odd_text)} <= set(texts)
    for html in (model.to_html(*odd_text[1:]), model._repr_mimebundle_()["text/html"]):
        assert {f"{name} =", *words(odd_text)} <= set(Parsed(html).texts)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_odd_text_as_it_is(odd_text):
    def drawn(model):
        dot = model.to_dot().encode()
        return svg_texts(subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True).stdout)

    assert {odd_text[1].columns[0], *words(odd_text)} <= set(drawn(odd_text[0]))
    long = C45Classifier().fit([["\x00\uffff"]] * 4 + [["é" * 20000]] * 4, [0] * 4 + [1] * 4)
    assert "\\x00\ufffd" in set(drawn(long)) & set(svg_texts(long.to_svg()))


def test_a_folded_picture_accounts_for_every_node(model):
    assert model.to_dot().count(" -> ") == 680
    for most in (3, 16, 100):
        dot = model.to_dot(most)
        n_drawn, n_folded = 1 + dot.count(" -> "), sum(map(int, re.findall(r"\+(\d+) nodes", dot)))
        assert n_drawn in (most - 1, most) and n_drawn + n_folded == 681
    with pytest.raises(ValueError, match="max_nodes"):
        model.to_svg(0)


@pytest.mark.parametrize("size", [None, (6, 4)])
def test_no_text_in_a_plot_overlaps_or_is_cut_off(model, size):
    from matplotlib import pyplot

    ax = model.plot(size and pyplot.subplots(figsize=size, dpi=300)[1])
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent().shrunk(1, 0.9) for text in ax.texts]
    assert len(boxes) > 90
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_depth_is_no_obstacle(chain):
    model, n_nodes = chain[0], chain[0].model_.n_nodes
    assert model.to_dot().count(" -> ") == model.to_svg().count("<path") == n_nodes - 1
    parsed = Parsed(model.to_html())
    assert set(parsed.nodes) == set(range(n_nodes))
    assert parsed.deepest < 30 and parsed.depth == 0
    assert len(Parsed(model._repr_html_()).nodes) < 1100


def test_a_lone_leaf_has_every_view():
    model = C45Classifier().fit([[0], [1], [2]], list("abb"))
    assert "66.7% of 3 cases" in svg_texts(model.to_svg())
    assert "66.7% of 3 cases" in model.to_dot()
    assert "Training: 33.3% errors" in model.to_html()
    assert "data-node" not in C45Classifier()._repr_html_()


def test_the_report_evaluates_and_is_refused_when_too_large(model, adult, monkeypatch):
    texts = Parsed(model.to_html(*adult[2:])).texts
    assert {"Test: 14.0% errors", "2,403", "1,443", "842", "11,593", "62.5%"} <= set(texts)
    with pytest.raises(ValueError, match="both X and y"):
        model.to_html(adult[2])
    monkeypatch.setattr(trees, "_MOST_NODES", 680)
    with pytest.raises(DataError, match="cannot show 681 nodes"):
        model.to_html()


def test_the_command(model, adult_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    for format in ("dot", "svg", "html"):
        assert main(["show", "m.json", "--format", format]) == 0
        assert capsys.readouterr().out == getattr(model, f"to_{format}")()
    assert main(["show", "m.json", "-o", "m.SVG", "--max-nodes", "9"]) == 0
    assert (tmp_path / "m.SVG").read_text("utf-8") == model.to_svg(9)
    assert main(["show", "m.json", "-o", "m.html", "--test", f"{adult_folder}/adult.test"]) == 0
    assert "2,285 wrong of 16,281" in (tmp_path / "m.html").read_text("utf-8")
    assert main(["show", "m.json", "-o", "m.png"]) == 1
    assert main(["fit", f"{adult_folder}/adult.data", "-o", "same", "--report", "same"]) == 1
    assert "both the model and the report" in capsys.readouterr().err


def test_boosted_trees_are_drawn_one_at_a_time(odd_text, tmp_path, capsys):
    model, path = C45BoostClassifier(3).fit(*odd_text[1:]), str(tmp_path / "m.json")
    model.save(path)
    assert len(Parsed(model.to_html()).nodes) == model.model_.n_nodes
    assert main(["show", path, "--format", "svg", "--tree", "2"]) == 0
    assert capsys.readouterr().out == model.model_.members[1].to_svg()
    assert main(["show", path, "--format", "dot"]) == main(["show", path, "--tree", "4"]) == 1
    assert "a picture shows one tree" in capsys.readouterr().err


def test_a_rule_set_has_a_report(odd_text, tmp_path, monkeypatch, capsys):
    _, X, y = odd_text
    texts = Parsed(C45RulesClassifier().fit(X, y).to_html(X, y)).texts
    assert {"Test: 0.0% errors", "Training: 0.0% errors by rule", "Otherwise", *y} <= set(texts)
    monkeypatch.chdir(tmp_path)
    X.assign(y=y).to_csv("t.csv", index=False)
    assert main(["rules", "t.csv", "-o", "m.json", "--report", "fit.html"]) == 0
    assert main(["show", "m.json", "--test", "t.csv", "-o", "show.html"]) == 0
    for name in ("fit.html", "show.html"):
        texts = Parsed((tmp_path / name).read_text("utf-8")).texts
        assert {f"{X.columns[0]} =", "it's", "0 wrong of 16, in t.csv"} <= set(texts)
