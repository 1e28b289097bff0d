import os

import pytest
from audit_browser import Browser, find_programs
from frontend_samples import notebook

JOBS = """
import time, requests

def wait(url):
    while not requests.get(url, timeout=1).json()["done"]:
        time.sleep(1)

def copy(url):
    for page in range(500):
        requests.get(url, params={"page": page}, timeout=30)
        time.sleep(10)
"""
REPORTS = """
def totals(orders, Buyer):
    for order in orders:
        Buyer.objects.get(pk=order.buyer_id)
"""
MARKUP = "</script><img src=x onerror=document.title='taken'><!--<script>$data `<b>` &amp;"
NAMES = ".loop .where .faint"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not find_programs():
        problem = "the tests of the audit's page need the programs chromium and chromedriver"
        if os.environ.get("LOOPLINT_REQUIRE_CHROMIUM") == "1":
            pytest.fail(f"{problem}, and LOOPLINT_REQUIRE_CHROMIUM=1 forbids skipping them", pytrace=False)
        pytest.skip(problem)
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def show(browser, folder):
    def audit_and_open(files):
        folder.write(files)
        assert folder.run("--output-format=html", "-o", "audit.html").exit_code == 0
        browser.open(folder.root / "audit.html")
        return browser

    yield audit_and_open
    assert browser.complaints() == []


@pytest.fixture
def page(show):
    return show({"jobs.py": JOBS, "a_reports.py": REPORTS})


def functions(page):
    return [each.rpartition(" in ")[2] for each in page.texts(NAMES)]


def test_a_notebook_is_placed_by_cell(show):
    helper = "import requests\ndef ping(url):\n    requests.get(url)"
    page = show({"a.ipynb": notebook(helper, "n = 0\nfor url in urls:\n    ping(url)").encode()})
    assert page.texts(NAMES) == ["a.ipynb:cell 2:2"]


def test_it_lists_the_worst_first_and_loads_nothing(page):
    assert functions(page) == ["wait", "totals", "copy"]
    assert page.texts(".loop .worst")[2] == "500 pages x (30 s + 10 s) = 5.56 h and 500 requests"
    assert len(page.texts(".loop:first-child .mark")) == 7
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize(
    "control, expected",
    [
        ('#extents [data-extent="unbounded"]', ["wait"]),
        ('#activity [value="database"]', ["totals"]),
        ('#failing [value="limits"]', ["wait", "copy"]),
        ('#order [value="path"]', ["totals", "wait", "copy"]),
        ('#order [value="time"]', ["copy", "wait", "totals"]),
    ],
)
def test_filters_and_orders(page, control, expected):
    page.click(control)
    assert functions(page) == expected


def test_searching(page):
    page.type("#search", "JOBS.py ll102")
    assert (functions(page), page.texts("#shown")) == (["wait"], ["1 of 3 loops"])
    page.type("#search", " nowhere")
    assert functions(page) == []
    assert page.evaluate("document.getElementById('nothing').checkVisibility()")


def test_an_open_loop_shows_its_code_and_points_at_the_evidence(page):
    page.click(".loop:nth-child(2) summary")
    assert page.texts(".source > span") == [
        "for order in orders:",
        "    Buyer.objects.get(pk=order.buyer_id)",
    ]
    assert len(page.texts(".answers li")) == 7
    page.click(".answers li:nth-child(4) .jump")
    assert page.texts(".source .chosen.faulty") == ["    Buyer.objects.get(pk=order.buyer_id)"]


def test_the_bars_are_as_long_as_the_time(page):
    page.click(".loop:nth-child(3) summary")
    loop, request, pause = page.evaluate(
        "[...document.querySelectorAll('.bar')].map(each => each.getBoundingClientRect().toJSON())"
    )
    assert request["width"] == pytest.approx(loop["width"] * 0.75, abs=1)
    assert pause["width"] == pytest.approx(loop["width"] * 0.25, abs=1)
    assert pause["left"] == pytest.approx(request["right"], abs=1)


def test_source_text_and_paths_stay_text(show):
    name = "<img src=x onerror=document.title='taken'>\x1b\u202e"
    source = (
        f'import time\nfor x in f("<img src=x onerror=a()>"):\n    time.sleep(1)  # {MARKUP}\x07\u2028!\n'
    )
    page = show({f"{name}</script>.py": source, f"{name}.py": "def ("})
    page.click(".loop summary")
    shown = name.replace("\x1b\u202e", r"\x1b\u202e")
    assert page.texts(NAMES) == [f"{shown}</script>.py:2"]
    assert page.texts("#unreadable code") == [f"{shown}.py:1"]
    assert page.texts(".source > span")[1] == rf"    time.sleep(1)  # {MARKUP}\x07\u2028!"
    assert page.evaluate("[document.title, document.images.length, document.scripts.length]") == [
        "Loop audit",
        0,
        2,
    ]


def test_it_follows_the_colour_scheme(page):
    def brightness(scheme):
        page.prefer(scheme)
        return page.evaluate(
            "['backgroundColor', 'color'].map(key => +getComputedStyle(document.body)[key].match(/\\d+/)[0])"
        )

    (dark_page, light_ink), (light_page, dark_ink) = brightness("dark"), brightness("light")
    assert max(dark_page, dark_ink) < 60 and min(light_page, light_ink) > 200


def test_a_project_with_no_such_loop(show):
    page = show({"plain.py": "x = 1"})
    assert page.texts("#summary") == ["The loops that wait, retry, page or do IO: 0 in 1 file."]
    assert functions(page) == []
