"""The HTML report, as text and in a browser."""

import base64
import io
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import clouds
import cofacet as cf
import planted

MARKUP = [
    "<script>document.title='ran'</script>",
    "</script><!--",
    "<b>%{x}</b>",
    "{{ 7 * 7 }} =1+1",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    x, y = planted.circle(120).T
    path = tmp_path_factory.mktemp("report") / "report.html"
    cf.analyze({MARKUP[0]: x, MARKUP[1]: y, MARKUP[2]: MARKUP * 30}).to_html(path)
    return path


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


def test_the_users_text_adds_no_element(report):
    tags = []

    class Collector(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append(tag)

    Collector().feed(report.read_text(encoding="utf-8"))
    assert (tags.count("script"), tags.count("b")) == (3, 0)


def test_its_size_is_bounded(tmp_path):
    X = planted.circle(100_000)
    names = np.char.add("a long name " * 10, np.arange(len(X)).astype(str)).astype(object)
    cf.analyze({"x": X[:, 0], "y": X[:, 1], "name": names}, landmarks=100).to_html(tmp_path / "r")
    cf.analyze(X[:10]).to_html(tmp_path / "small")
    assert (tmp_path / "r").stat().st_size - (tmp_path / "small").stat().st_size < 500_000


def test_in_a_browser_it_draws_offline_and_keeps_text_as_text(report, page):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    page.wait_for_selector("#feature-0 .js-line", state="attached")

    assert page.locator("#picture .point").count() == 120
    assert page.locator("#diagram .point").count() > 120
    assert page.title() == "The shape of the data"
    legend = page.locator("#findings .legend > span")
    assert legend.all_text_contents() == sorted(MARKUP)

    page.locator("#picture .point").first.hover(force=True)
    page.wait_for_selector("#tooltip:visible")
    assert f"{MARKUP[2]}: " in page.text_content("#tooltip")
    page.select_option("#coloring", label=MARKUP[0])
    assert page.locator("#findings .ramp").count() == 1

    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (complaints, set(requests)) == ([], {report.as_uri()})


def test_far_rows_do_not_shrink_a_loop_to_a_dot(tmp_path, page):
    X = planted.circle(120)
    X[:3, 0] = -20_000
    cf.analyze(X, scale="none").to_html(tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector("#feature-0 .js-line", state="attached")
    low, high = page.evaluate("document.getElementById('feature-0').layout.xaxis.range")
    assert -10 < low < -1 < 1 < high < 10


def test_a_complex_is_drawn_without_scripts(tmp_path, page):
    names = MARKUP[:3]
    cf.analyze(cf.Complex([names[:2], names[1:], names[::2]])).to_html(tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("script, b").count() == 0
    assert MARKUP[0] in page.text_content(".preview")
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [720, 720]


def test_an_image_has_its_marks_and_both_diagrams(tmp_path, page):
    complaints = []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    result = cf.analyze(planted.spots_and_ring(), kind="image")
    result.to_html(tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector("#diagram .point", state="attached")
    assert (page.locator("#features img").count(), complaints) == (4, [])

    address = page.get_attribute("#picture", "src")
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    red, _, blue = np.asarray(picture, dtype=int).transpose(2, 0, 1)
    is_loop_color = (red - blue > 100) & (red > 195)
    scale = picture.width / 120
    np.testing.assert_allclose(
        np.median(np.argwhere(is_loop_color), axis=0) / scale, (65, 85), atol=3
    )


def test_in_a_browser_strata_and_angles_colour_the_rows(page, tmp_path):
    complaints = []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    result = cf.analyze(clouds.sample("eight", count=500))
    result.to_html(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_selector("#strata-picture .point", state="attached")

    def colours(plot):
        points = page.locator(f"{plot} .point")
        return points.evaluate_all("(points) => points.map((point) => point.style.fill)")

    shown = colours("#strata-picture")
    assert sorted(map(shown.count, set(shown))) == sorted(result.strata.sizes)
    page.select_option("#coloring", label="angle around loop 2")
    assert len(set(colours("#picture"))) > 100
    assert "360°" in page.locator("#findings .legend").inner_text()
    assert not complaints
