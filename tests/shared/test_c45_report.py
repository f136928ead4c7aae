"""The HTML report and the SVG, in headless Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import c45
from c45.cli import main

ADULT = Path(__file__).parents[2] / "data" / "adult" / "adult.data"
SHOWN = "[...document.querySelectorAll('[data-node]')].filter(row => row.checkVisibility())"
ILLEGIBLE = f"""{SHOWN}.filter((row, place, rows) => {{
  const box = row.getBoundingClientRect(), cells = [...row.children];
  return box.right > innerWidth || box.height > 50
    || parseFloat(getComputedStyle(row).fontSize) < 13
    || cells.some(cell => cell.scrollWidth > cell.clientWidth + 1)
    || (place > 0 && rows[place - 1].getBoundingClientRect().bottom > box.top + 0.5);
}}).map(row => row.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a document, which must raise no error and fetch nothing."""
    pages, faults = [], []

    def visit(text, name="report.html", **settings):
        (path := tmp_path / name).write_text(text, "utf-8")
        page = browser.new_page(**settings)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adult")
    outputs = ["-o", str(folder / "m.json"), "--report", str(folder / "r.html")]
    assert main(["fit", str(ADULT), "-u", *outputs]) == 0
    return folder


@pytest.fixture
def report(folder):
    return (folder / "r.html").read_text("utf-8")


def n_shown(page):
    return page.evaluate(f"{SHOWN}.length")


@pytest.mark.parametrize("width", [1280, 900])
def test_all_of_adults_nodes_are_readable(visit, report, width):
    page = visit(report, viewport={"width": width, "height": 800})
    assert 20 < n_shown(page) < 35
    page.get_by_text("Open all").click()
    assert n_shown(page) == 681
    assert page.evaluate(ILLEGIBLE) == []
    page.get_by_text("Fold all").click()
    assert n_shown(page) == 1


def test_the_evaluation_and_the_class_bars(visit, report):
    page = visit(report)
    assert "2,285 wrong of 16,281" in page.inner_text("#evaluation")
    assert "3,976 wrong of 32,561" in page.inner_text("#evaluation")
    rich, rest = (
        bar.bounding_box()["width"] for bar in page.locator("[data-node='0'] .bar i").all()
    )
    assert rich / (rich + rest) == pytest.approx(7841 / 32561, abs=0.002)


def test_it_folds_without_a_script(visit, report):
    page = visit(report, java_script_enabled=False)
    child = page.locator("[data-node='1']")
    assert child.is_visible() and not page.locator(".controls").is_visible()
    page.click("[data-node='0']")
    assert not child.is_visible()


def test_a_search_opens_the_way_to_each_match(visit, report, folder):
    page, expected = visit(report), c45.load(folder / "m.json").to_text().count("= Tech-support")
    at_first = n_shown(page)
    page.fill("input", "tech-SUPPORT")
    assert page.inner_text("output") == f"{expected} found"
    assert page.locator(".found:visible").count() == expected > 1
    page.get_by_text("Reset").click()
    assert n_shown(page) == at_first


def test_markup_in_names_stays_text(visit):
    name, levels = "</title><img src=x onerror=console.log(1)>", ["</script>", '"><b>', "&lt;"]
    X, y = pd.DataFrame({name: levels * 4}), pd.Series(levels * 4, name=f"{name} ")
    page = visit(c45.C45Classifier().fit(X, y).to_html(X, y))
    assert page.title() == f"Decision tree for {name}"
    assert all(f"{name} = {level}" in page.inner_text("#model") for level in levels)
    assert page.locator("img").count() == 0


def test_a_deep_subtree_is_a_click_away(visit):
    x = np.arange(60)
    page = visit(c45.C45Classifier().fit(x[:, None], x % 2, np.full(60, 100)).to_html())
    page.get_by_text("Open all").click()
    assert page.evaluate(ILLEGIBLE) == []
    page.locator("summary", has_text="Subtree S1").click()
    before = n_shown(page)
    page.get_by_text("see S1").click()
    assert n_shown(page) > before


def test_no_text_in_the_svg_overlaps(visit, folder):
    page = visit(c45.load(folder / "m.json").to_svg(), "tree.svg")
    edges = "t => (b => [b.x, b.y + 1, b.x + b.width, b.y + b.height - 1])(t.getBBox())"
    boxes = np.array(page.evaluate(f"[...document.querySelectorAll('text')].map({edges})"))
    meet = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    assert (meet & meet.T).sum() == len(boxes) > 3 * 680
