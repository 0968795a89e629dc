"""The page in a real browser, against a real server."""

import re
import shutil
import subprocess
import sys

import pytest
import tiny

import fewparse

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")

LINES = (tiny.SAMPLE / "text.txt").read_text("utf-8").splitlines()
HOSTILE = (
    "The <script>window.hacked=1</script> and <img/src=x/onerror=window.hacked=1> stay as text"
)


class Server:
    def __init__(self, project):
        self.project, self.port, self.process = project, 0, None

    def start(self, *options):
        command = [sys.executable, "-m", "fewparse", "annotate", self.project, "--port", self.port]
        self.process = subprocess.Popen(
            [*map(str, [*command, *options])], stderr=subprocess.PIPE, text=True
        )
        found = next(
            filter(
                None, (re.search(r"http://127.0.0.1:(\d+)/", line) for line in self.process.stderr)
            )
        )
        self.url, self.port = found[0], found[1]

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "project")
    yield server
    server.kill()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def open_page(browser, server):
    context, problems = browser.new_context(), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on(
        "request",
        lambda request: (
            request.url.startswith((server.url, "blob:")) or problems.append(request.url)
        ),
    )

    def open_page():
        page = context.new_page()
        page.goto(server.url)
        expect(page.locator(".word").first).to_be_visible()
        return page

    yield open_page
    context.close()
    assert not problems


def press(page, keys):
    for key in keys.split():
        if key in ("Enter", "s", "r"):
            # The page ignores these for a moment after it shows a new sentence.
            if not page.locator("dialog[open]").count():
                expect(page.locator("#sentence")).to_have_attribute("aria-busy", "false")
            page.wait_for_timeout(300)
        page.keyboard.press(key)
        if key in ("Enter", "s"):
            expect(page.locator("#sentence")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#sentence")).to_have_attribute("aria-busy", "false")


def answer(page, key, text):
    page.keyboard.press(key)
    page.locator("#answer").fill(text)
    press(page, "Enter")


def decided(page):
    return sorted(page.locator("#sentence .decided").all_inner_texts())


def test_from_text_to_exported_trees_and_a_model_across_a_crash(
    server, open_page, write, tiny_encoder, tmp_path
):
    settings = [part for key, value in tiny.FAST.items() for part in ("--set", f"{key}={value}")]
    server.start(
        "--text", write("raw.txt", "\n".join(LINES[:30])), "--encoder", tiny_encoder, *settings
    )
    page = open_page()
    bracket_a_sentence = "ArrowUp 1 Home Shift+ArrowRight 2 ArrowRight Shift+ArrowRight 3"
    for _ in range(2):
        press(page, f"{bracket_a_sentence} Enter")
    press(page, bracket_a_sentence)

    server.kill()
    press(page, "x")
    expect(page.locator("#message")).to_contain_text("not saved")
    server.start()
    page = open_page()
    second = subprocess.run(
        server.process.args, capture_output=True, text=True, check=True, timeout=60
    )
    assert "being served already" in second.stderr
    assert decided(page) == ["NP", "S", "VP"]
    press(page, "z")
    assert decided(page) == ["NP", "S"]
    press(page, "y")
    page.get_by_role("button", name="Accept").dblclick()
    press(page, "")
    expect(page.locator("#counts")).to_contain_text("3 accepted")
    for _ in range(2):
        press(page, f"{bracket_a_sentence} Enter")
    expect(page.locator("#model")).to_contain_text("Training")
    press(page, "s")
    expect(page.locator("#counts")).to_have_text("5 accepted, 1 skipped, 24 left.")
    expect(page.locator("#model")).to_have_text("Parser from 5 trees.", timeout=180_000)
    expect(page.locator("#sentence .bracket").first).to_have_attribute("title", re.compile("%"))
    press(page, "Enter")
    expect(page.locator("#plot circle")).to_have_count(1)

    page.keyboard.press("e")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    trees = fewparse.read_trees(download.value.path())
    assert trees == fewparse.annotated_trees(server.project)
    assert [tree.spans[1:] for tree in trees[:5]] == [((0, 2, "NP"), (2, 4, "VP"))] * 5
    assert fewparse.load(server.project / "model").card["labels"] == ["NP", "S", "VP"]


def test_pointer_tokens_history_and_two_tabs(server, open_page, write, model):
    server.start(
        "--text", write("raw.txt", HOSTILE), "--tokenized", "--model", model, "--labels", "A,<b>B"
    )
    page, stale = open_page(), open_page()
    words = page.locator(".word bdi")
    assert words.all_inner_texts() == HOSTILE.split()
    words.nth(1).drag_to(words.nth(3))
    page.get_by_role("button", name="<b>B").click()
    expect(page.locator("#selection")).to_have_text("<b>B: " + " ".join(HOSTILE.split()[1:4]))

    press(stale, "Enter")
    expect(stale.locator("#message")).to_contain_text("another tab")
    assert "<b>B" in decided(stale)

    press(page, "End")
    answer(page, "/", "te xt")
    assert words.all_inner_texts()[-2:] == ["te", "xt"]
    press(page, "ArrowLeft j")
    assert words.all_inner_texts()[-2:] == ["aste", "xt"]
    answer(page, "l", "MINE")
    press(page, "Enter")
    expect(page.locator("#sentence")).to_contain_text("No sentences are left")

    page.keyboard.press("h")
    page.locator("#finished button").click()
    expect(words.first).to_be_visible()
    press(page, "r")
    page.locator(".bracket", has_text="MINE").click()
    press(page, "x Enter")
    (tree,) = fewparse.annotated_trees(server.project)
    assert (1, 4, "<b>B") in tree.spans
    assert not tree.phrases("MINE")
    assert page.evaluate("window.hacked") is None
    page.keyboard.press("?")
    expect(page.locator("#help")).to_contain_text("Undo")
