"""The page in real browsers, against a real server."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tiny
from annotator import HISTORICAL, LINES

import fewparse

pytest.importorskip("selenium")
from browsing import ActionChains, Page, Server, eventually, launch

HOSTILE = (
    "The <script>window.hacked=1</script> and <img/src=x/onerror=window.hacked=1> stay as text"
)
BRACKET_A_SENTENCE = "Up 1 g a b 2 Right Shift+Right 3"
SLOW_SAVES = """
const original = fetch;
window.fetch = async (...details) => {
  await new Promise((resolve) => setTimeout(resolve, 400));
  return original(...details);
};
"""
in_chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    with launch(request.param, downloads) as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "project")
    yield server
    server.kill()


@pytest.fixture
def open_page(browser, server):
    pages = []

    def open_page():
        pages.append(Page(browser, server.url))
        return pages[-1]

    yield open_page
    assert not [problem for page in pages for problem in page.close()]


def decided(page):
    return sorted(page.texts("#sentence .bracket.decided"))


@in_chromium_only
def test_from_text_to_a_parser_with_the_default_settings_across_a_crash(
    server, open_page, write, tiny_encoder
):
    server.start("--text", write("raw.txt", "\n".join(LINES[:30])), "--encoder", tiny_encoder)
    page = open_page()
    for _ in range(2):
        page.press(f"{BRACKET_A_SENTENCE} Enter")
    page.press(BRACKET_A_SENTENCE)

    server.kill()
    page.press("x")
    page.expect("#message", "may not be saved")
    server.start()
    page = open_page()
    second = subprocess.run(
        server.process.args, capture_output=True, text=True, check=True, timeout=60
    )
    assert "being served already" in second.stderr
    assert decided(page) == ["NP", "S", "VP"]
    page.press("z")
    assert decided(page) == ["NP", "S"]
    page.press("y")
    ActionChains(page.browser).double_click(page.find("button", "Accept")).perform()
    page.settle()
    page.expect("#counts", "3 accepted")
    for _ in range(2):
        page.press(f"{BRACKET_A_SENTENCE} Enter")
    page.expect("#model", "Training")
    page.press("s Up 1")
    page.expect("#counts", "5 accepted, 1 skipped, 24 left.")
    eventually(lambda: page.text("#model") == "Parser from 5 trees.", 300)
    page.press("g a b 2")
    assert page.texts("#sentence .bracket") == ["NP", "S"]
    page.press("Enter Enter Shift+g")
    assert len(page.texts("#plot circle")) == 1
    trees = fewparse.annotated_trees(server.project)
    assert sum(tree.spans[1:] == ((0, 2, "NP"), (2, 4, "VP")) for tree in trees) >= 5
    assert fewparse.load(server.project / "model").card["labels"] == ["NP", "S", "VP"]


def test_pointer_tokens_the_list_and_two_tabs(server, open_page, write):
    server.start(
        "--text", write("raw.txt", HOSTILE), "--tokenized", "--labels", "A,<b>B", "--from", "none"
    )
    stale, page = open_page(), open_page()
    assert page.texts(".word bdi") == HOSTILE.split()
    first, last = (page.find(f'[data-word="{word}"]') for word in (1, 3))
    ActionChains(page.browser).drag_and_drop(first, last).perform()
    page.click("#labels button", "<b>B")
    assert page.text("#selection") == "<b>B: " + " ".join(HOSTILE.split()[1:4])

    stale.press("Enter")
    stale.expect("#message", "another tab")
    assert "<b>B" in decided(stale)

    page.press("End")
    page.answer("/", "te xt")
    page.press("Left j")
    assert page.texts(".word bdi")[-2:] == ["aste", "xt"]
    page.answer("l", "MINE")
    page.expect("#message", "MINE is a new label")
    page.press("Up 1 Enter")
    page.expect("#sentence", "No sentences are left")
    page.press("z")
    assert (page.text("#state"), fewparse.annotated_trees(server.project)) == ("begun", [])

    page.press("Enter h")
    page.expect("#rows", "aste xt")
    page.click("#rows .row")
    page.click(".bracket", "MINE")
    page.press("x Enter")
    (tree,) = fewparse.annotated_trees(server.project)
    assert tree.spans == ((0, 7, "A"), (1, 4, "<b>B"))
    assert page.run("return window.hacked") is None
    page.press("Shift+x")
    page.expect("#rows", "begun")
    page.press("?")
    assert "Undo" in page.text("#help[open]")


def test_a_treebank_is_corrected_searched_and_exported_whole(server, open_page, write, downloads):
    server.start("--trees", write("tale.psd", HISTORICAL))
    page = open_page()
    assert page.text("#place") == "Sentence 1 · tale.psd:5 · TALE,.1"
    assert (page.texts(".lemma")[1], page.text("#after")) == ("gull", "waited .")
    assert "boat$ $en" in page.text(".word bdi")
    assert not page.find("#steps button", "Previous").is_enabled()
    assert not page.find("#menu button", "Cancel").is_displayed()
    page.click(".empty", "*T*")
    assert page.texts("#sentence .coindexed:not(.selected)") == ["WNP-10"]
    page.press("g h i f T M P Enter g c c")
    page.answer("m", "saw")
    page.answer("Shift+n", "NP-OB2 *arb*")
    page.press("g d g p o Enter PageDown")
    page.answer("a", "Who waited?")
    expected = HISTORICAL.replace("(PP (P", "(PP-TMP (P").replace(
        "saw-see)", "saw-saw) (NP-OB2 *arb*)"
    )
    expected = expected.replace(
        "( (IP-MAT (NP-SBJ *", "// note: Who waited?\n( (IP-MAT (NP-SBJ *", 1
    )

    page.press("Shift+f")
    page.find("#pattern").send_keys("NP-SBJ < /\\*/")
    page.type("Enter")
    page.expect("#found", "3 nodes.")
    page.expect("#selection", "(NP-SBJ *T*-1)")
    page.press("v v")
    assert (page.text("#selection"), page.text("#place")[:10]) == ("(NP-SBJ *pro*)", "Sentence 3")
    page.click("#relabel")
    page.type("D P Enter")
    page.expect("#preview[open]", "3 nodes in 3 trees")
    page.click("#preview-ok")
    page.expect(".empty", "DP-SBJ")
    page.click("#unrelabel")
    page.expect(".empty", "NP-SBJ")

    page.press("e")
    page.click("#export button", "Download")
    file = downloads / "trees.trees"
    assert eventually(lambda: file.exists() and file.read_text()).split() == expected.split()
    file.unlink()


def test_a_tall_sentence_keeps_its_place_and_the_selection_in_view(server, open_page, write):
    tree = "(NN end)"
    for number in range(40):
        tree = f"(VP (NP (DT the) (NN word{number})) {tree})"
    server.start("--trees", write("tall.trees", tree))
    page = open_page()
    scrolled = "return document.getElementById('sentence').scrollTop"
    page.press("Shift+End")
    assert page.is_in_view(".word.selected")
    page.press("End Left")
    before = page.run(scrolled)
    page.press("Shift+Left 2")
    assert page.run(scrolled) == before > 0
    assert page.is_in_view(".bracket.selected")
    page.press("Home Control+Right Control+Right")
    assert page.text("#selection").startswith("VP: the word38")
    page.press("Home")
    assert page.is_in_view(".word.selected")


def test_keys_typed_during_a_slow_save_are_kept(server, open_page, write):
    server.start("--text", write("raw.txt", "\n".join(LINES[:2])), "--from", "none")
    page = open_page()
    page.run(SLOW_SAVES)
    page.type("Up 1 Home Shift+Right l S B A R Enter Right l n p Enter Right 3 w P")
    page.settle()
    page.type("P Enter")
    eventually(lambda: decided(page) == ["NP", "PP", "S", "SBAR", "VP"])
    page.type("Enter z")
    page.settle()
    assert (page.text("#state"), len(decided(page))) == ("begun", 5)


def test_right_to_left_under_a_layout_without_latin_letters(server, open_page, write):
    server.start("--text", write("raw.txt", "השחפים עקבו אחרי המעבורת הישנה"), "--from", "none")
    page = open_page()
    press = "document.activeElement.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))"
    for key, code in [("ע", "KeyG"), ("ש", "KeyA"), ("נ", "KeyB"), ("2", "Digit2"), ("ו", "KeyU")]:
        page.run(press, {"key": key, "code": code, "bubbles": True})
        page.settle()
    assert page.text("#selection") == "NP: השחפים עקבו אחרי"
    bar, first, third = map(page.find, [".bracket.selected", '[data-word="0"]', '[data-word="2"]'])
    assert abs(bar.rect["x"] - third.rect["x"]) < 5 < first.rect["x"] - third.rect["x"]
    assert page.find("#verdicts").rect["x"] < page.find("#selection").rect["x"]
    page.press("Home Left")
    assert page.text("#selection") == "עקבו"


@in_chromium_only
def test_a_composing_input_method(server, open_page, write):
    """Only Chromium lets a test compose."""
    server.start("--text", write("raw.txt", "カモメ が 飛んだ"), "--tokenized", "--from", "none")
    page = open_page()
    send = page.browser.execute_cdp_cmd
    composing = {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229}
    for typed, label in [("めいし", "名詞句"), ("ｎｐ", "ＮＰ")]:
        send("Input.dispatchKeyEvent", composing | {"code": "KeyL"})
        page.settle()
        send("Input.imeSetComposition", {"text": typed, "selectionStart": 2, "selectionEnd": 2})
        send("Input.dispatchKeyEvent", composing | {"code": "Enter"})
        send("Input.insertText", {"text": label})
        assert page.texts("#ask[open]")
        page.press("Enter Right")
    assert decided(page) == ["NP", "名詞句"]


@in_chromium_only
def test_the_page_tells_what_became_of_its_server(server, open_page, write, run, tmp_path):
    server.start("--text", write("raw.txt", LINES[0]), "--from", "none")
    page = open_page()
    page.press("Up 1 Enter")
    page.expect("#sentence", "No sentences are left")
    run("annotate", server.project, "--text", write("more.txt", LINES[1]))
    page.expect("#place", "more.txt:1")

    page.run(
        "const original = fetch;"
        "window.fetch = (url, ...rest) => url.endsWith('next') ? Promise.reject() : original(url, ...rest)"
    )
    page.press("Up 1 Enter")
    assert "is saved" in page.text("#message")
    server.kill()
    page.expect("#model", "does not answer")
    server.project = tmp_path / "other"
    server.start("--text", write("other.txt", "\n".join(LINES[2:4])), "--from", "none")
    page.expect("#model", "Another project")
    page.press("x")
    assert page.text("#name") == "project"
    page.expect("#message", "Another project")


@pytest.fixture
def hub(tiny_encoder, tmp_path):
    """A stand-in for the model hub, which stalls halfway through the weights or is `down`."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = tiny_encoder / self.path.rpartition("/")[2]
            found = file.is_file() and not server.down
            content = file.read_bytes() if found else b""
            if self.path.startswith("/api/") and not server.down:
                files = [{"rfilename": file.name} for file in tiny_encoder.iterdir()]
                found, content = True, json.dumps({"id": "stand/in", "siblings": files}).encode()
            # Small downloads are not reported.
            content += bytes(40_000_000 if found and file.suffix == ".safetensors" else 0)
            self.send_response(503 if server.down else 200 if found else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            self.wfile.write(content[:25_000_000])
            if content[25_000_000:]:
                released.wait()

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.down = False
        server.env = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        }
        yield server
        released.set()
        server.shutdown()


@in_chromium_only
def test_a_slow_download_is_shown_and_cancelled_and_a_failed_one_explained(server, open_page, hub):
    server.start("--trees", tiny.SAMPLE / "test.trees", "--encoder", "stand/in", env=hub.env)
    page = open_page()
    page.expect("#model", "Downloading stand/in, in MB (", 120)
    page.click("#menu button", "Cancel")
    page.expect("#model", "Training was cancelled.")
    hub.down = True
    page.press("Shift+r")
    page.expect("#model", "Training failed: cannot load the encoder 'stand/in'", 120)
    page.press("Shift+r")
    page.expect("#model", "Training: ")
    server.kill()
    page.expect("#model", "does not answer")


@in_chromium_only
def test_the_page_works_while_a_built_in_model_downloads_or_cannot(server, open_page, hub, write):
    server.start("--text", write("raw.txt", "\n".join(LINES[:9])), env=hub.env)
    page = open_page()
    page.expect("#model", "The download: Downloading FacebookAI/roberta-base, in MB (", 120)
    page.press(f"{BRACKET_A_SENTENCE} Enter")
    page.expect("#counts", "1 accepted")
    page.click("#menu button", "Cancel")
    page.expect("#model", "The download was cancelled.")
    server.kill()
    hub.down = True
    server.start(env=hub.env)
    open_page().expect("#model", "The download failed: cannot download the encoder", 120)


@in_chromium_only
@pytest.mark.usefixtures("english")
def test_the_first_sentence_arrives_parsed(server, open_page, write):
    server.start("--text", write("raw.txt", "The old ferry left the harbour."))
    page = open_page()
    page.expect("#model", "The built-in parser.")
    page.press("Enter")
    page.expect("#counts", "1 accepted")
    [tree] = fewparse.annotated_trees(server.project)
    assert tree.phrases("NP") == ["The old ferry", "the harbour"]
    assert tree.functions[1] == ("SBJ",)
