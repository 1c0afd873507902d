import shutil

import pytest

from report import made_up
from trajorg_analysis import analyse


@pytest.fixture(scope="package")
def capture(tmp_path_factory):
    return made_up.capture_study(tmp_path_factory.mktemp("capture"))


@pytest.fixture(scope="package")
def flock(tmp_path_factory):
    return made_up.flock_study(tmp_path_factory.mktemp("flock"))


@pytest.fixture(scope="package")
def reports(tmp_path_factory, capture, flock):
    """The summary of each kind of analysis. Each is made when it is first asked for."""
    kinds = {
        "capture": lambda: (capture, {}),
        "flock": lambda: (flock, {}),
        "dishes": lambda: (made_up.dishes(), {"compare": "treatment"}),
        "trackless": lambda: (made_up.trackless_study(tmp_path_factory.mktemp("own")), {}),
        "shoals": lambda: (made_up.shoals(), {"indices": ["polarisation"]}),
        "several": lambda: ([capture, flock, made_up.dishes()], {"clusters": 3}),
    }
    made = {}

    def summary_of(kind):
        if kind not in made:
            sources, settings = kinds[kind]()
            made[kind] = analyse(sources, tmp_path_factory.mktemp(kind), made_up.QUICK | settings)
        return made[kind]

    return summary_of


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page has an error or asks for anything else."""
    contexts, faults = [], []

    def open_report(summary, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page, address = contexts[-1].new_page(), summary.report.as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))

        def note(request):
            if request.url != address and not request.url.startswith("data:"):
                faults.append(request.url)

        page.on("request", note)
        page.goto(address)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
