"""The HTML report in headless Chromium."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

import clouds
import cofacet as cf
import planted
from report_pages import MARKUP

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. The test fails if the page says anything to the console or the network."""
    page, path = browser.new_page(), tmp_path / "report.html"
    complaints, requests = [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.add(request.url))

    def open_report(result, viewport=None, around=None):
        if around is None:
            result.to_html(path)
        else:
            path.write_text(around + result._repr_html_(), encoding="utf-8")
        if viewport:
            page.set_viewport_size(viewport)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (complaints, requests) == ([], {path.as_uri()})


@pytest.fixture(scope="module")
def ring_and_blob():
    """Row 0 is incomplete, so no row's number is its position."""
    blob = np.random.default_rng(0).normal(5, 0.1, (40, 2))
    x, y = np.vstack([[np.nan, 0], planted.circle(120), blob]).T
    text = ["", *MARKUP[:3] * 40, *[MARKUP[3]] * 40]
    return cf.analyze({MARKUP[0]: x, MARKUP[1]: y.round(3), MARKUP[2]: text}), y.round(3)


def drawn(page, plot):
    page.locator(plot).scroll_into_view_if_needed()
    page.wait_for_selector(f"{plot} .point", state="attached")
    return page.locator(f"{plot} .point")


def colours(points):
    return points.evaluate_all("(points) => points.map((point) => point.style.fill)")


def assert_chosen(page, result, rows):
    """In the table, and at their places in the picture's top layer."""
    while page.is_visible("#more"):
        page.dispatch_event("#more", "click")
    assert page.locator("#rows tbody th").all_text_contents() == [str(row) for row in rows]
    x = page.evaluate("document.getElementById('picture').data.at(-1).x")
    np.testing.assert_allclose(x, result.labels["x"][rows], atol=1e-5)


def test_it_draws_offline_and_keeps_text_as_text(ring_and_blob, show):
    result, y = ring_and_blob
    page = show(result)
    assert drawn(page, "#picture").count() == 160
    assert page.locator("#legend button").all_text_contents() == sorted(MARKUP)
    assert page.locator("#rows tbody tr").first.locator("th, td").all_text_contents()[::3] == [
        "1",
        f"{y[1]:.3f}",
    ]
    page.locator("#picture .point").first.hover(force=True)
    page.wait_for_selector("#tooltip:visible")
    assert f"{MARKUP[2]}: " in page.text_content("#tooltip")

    page.locator(".swing button", has_text=MARKUP[0]).click()
    assert page.locator("#coloring option:checked").text_content() == MARKUP[0]
    assert len(set(colours(drawn(page, "#picture")))) > 30
    assert drawn(page, "#feature-0").count() > 160
    assert drawn(page, "#diagram").count() > 160
    assert (page.title(), page.locator("b").count()) == ("The shape of the data", 0)


def test_choosing_a_finding_marks_its_rows_in_the_picture_and_the_table(ring_and_blob, show):
    result, _ = ring_and_blob
    page, blob, loop = show(result), np.arange(121, 161), result.loops[0].rows
    for button, rows in [
        ("#findings [data-group=piece-1]", blob),
        ("#barcode [data-group=feature-0]", loop),
        ("#clusters [data-group=cluster-1]", np.flatnonzero(result.labels["cluster"] == 1)),
        ("#unusual [data-group=outlying]", result.clusters.outlying_rows),
        ("#forest [data-group=feature-0]", loop),
        ("#legend button:has-text('onclick')", blob),
    ]:
        page.press(button, "Enter")
        assert_chosen(page, result, rows)
    page.keyboard.press("Escape")
    assert_chosen(page, result, result.rows)

    drawn(page, "#diagram").last.click(force=True)
    page.wait_for_selector("#findings [data-group=feature-0][aria-pressed=true]")
    assert_chosen(page, result, loop)
    assert page.locator("#picture").bounding_box()["y"] > 0


def test_on_a_phone_the_picture_rises_over_the_page(ring_and_blob, show):
    page = show(ring_and_blob[0], PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.click("#barcode [data-group=piece-1]")
    button, picture = (page.locator(part).bounding_box() for part in (":focus", "#picture"))
    assert 0 < button["y"] < picture["y"] - 50 < PHONE["height"] - picture["height"]
    page.click("#clear")
    assert page.locator("#picture").bounding_box()["y"] < -PHONE["height"]


def test_in_a_notebook_it_works_and_leaves_the_page_alone(ring_and_blob, show):
    page = show(ring_and_blob[0], around='<!doctype html><link rel="icon" href="data:,"><h1>A</h1>')
    frame = page.frame_locator("iframe")
    frame.locator("a[href='#clusters']").click()
    frame.locator("#clusters [data-group=cluster-1]").click()
    assert frame.locator("#chosen").text_content().startswith("Cluster 1: ")
    assert page.evaluate("typeof Plotly") == "undefined"
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None


def test_a_search_finds_any_column_to_colour_by(show):
    X = np.random.default_rng(0).normal(size=(40, 1200))
    page = show(cf.analyze({f"gene {i}": column for i, column in enumerate(X.T)}, max_dim=0))
    page.fill("#column-search", "GENE 1199")
    cells = page.locator("#rows tbody td:nth-child(2)").all_text_contents()
    np.testing.assert_allclose(np.array(cells, float), X[:, 1199], atol=0.001)
    page.select_option("#coloring", label="distortion")
    assert len(set(colours(drawn(page, "#picture")))) > 10


def test_strata_and_angles_colour_the_rows(show):
    result = cf.analyze(clouds.sample("eight", count=500))
    page = show(result)
    page.click("#strata [data-coloring]")
    shown = colours(drawn(page, "#picture"))
    assert sorted(map(shown.count, set(shown))) == sorted(result.strata.sizes)
    page.select_option("#coloring", label="angle around loop 2")
    assert len(set(colours(drawn(page, "#picture")))) > 100
    assert "360°" in page.inner_text("#legend")
    [junction] = result.strata.junctions
    page.click(f"#findings [data-group=stratum-{junction}]")
    assert_chosen(page, result, np.flatnonzero(result.labels["junction"]))


def test_far_rows_do_not_shrink_a_loop_to_a_dot(show):
    X = planted.circle(120)
    X[:3, 0] = -20_000
    page = show(cf.analyze(X, scale="none"))
    drawn(page, "#feature-0")
    low, high = page.evaluate("document.getElementById('feature-0').layout.xaxis.range")
    assert -10 < low < -1 < 1 < high < 10


def test_a_graph_is_drawn_without_scripts(show):
    names = MARKUP[:3]
    page = show(cf.analyze(cf.Complex([names[:2], names[1:], names[::2]])), PHONE)
    assert page.locator("script, b").count() == 0
    assert MARKUP[0] in page.text_content(".preview")
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [720, 720]
    assert page.locator("#forest .tallies span").all_text_contents() == ["1"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_an_image_has_its_marks_and_both_diagrams(show):
    page = show(cf.analyze(planted.spots_and_ring(), kind="image"))
    drawn(page, "#diagram").last.click(force=True)
    assert page.locator("#features img").count() == 4

    address = page.get_attribute("#picture", "src")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    red, _, blue = np.asarray(picture, dtype=int).transpose(2, 0, 1)
    is_loop_color = (red - blue > 100) & (red > 195)
    scale = picture.width / 120
    np.testing.assert_allclose(
        np.median(np.argwhere(is_loop_color), axis=0) / scale, (65, 85), atol=3
    )
