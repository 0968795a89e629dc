"""A server in a process of its own, and its page in a real browser."""

import re
import shutil
import subprocess
import sys
import time

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

WINDOW = (1280, 720)
_KEYS = {
    "Left": Keys.LEFT,
    "Right": Keys.RIGHT,
    "Up": Keys.UP,
    "Down": Keys.DOWN,
    "Home": Keys.HOME,
    "End": Keys.END,
    "Enter": Keys.RETURN,
    "Escape": Keys.ESCAPE,
    "PageDown": Keys.PAGE_DOWN,
    "Shift": Keys.SHIFT,
    "Control": Keys.CONTROL,
}
# The page ignores Enter and S for a moment after it shows a new sentence.
_GLANCE_SECONDS = 0.3


def launch(name, downloads):
    """The drivers are named, so that Selenium downloads none."""
    is_firefox = name == "firefox"
    programs = ("firefox-esr", "firefox") if is_firefox else ("chromium", "chromium-browser")
    program = next(filter(None, map(shutil.which, programs)), None)
    driver = shutil.which("geckodriver" if is_firefox else "chromedriver")
    if not (program and driver):
        pytest.skip(f"{name} or its driver is not installed")
    options = webdriver.FirefoxOptions() if is_firefox else webdriver.ChromeOptions()
    options.binary_location = program
    options.add_argument("--headless")
    if is_firefox:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        browser = webdriver.Firefox(options, webdriver.FirefoxService(driver))
    else:
        # Containers have no user namespaces for it.
        options.add_argument("--no-sandbox")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
    frame = browser.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    browser.set_window_size(WINDOW[0] + frame[0], WINDOW[1] + frame[1])
    return browser


def eventually(find, seconds=20):
    """The first true value that `find` gives."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.03)
    return found


class Server:
    def __init__(self, project):
        self.project, self.port, self.process = project, 0, None

    def start(self, *options, env=None):
        command = [sys.executable, "-m", "fewparse", "annotate", self.project, "--port", self.port]
        arguments = list(map(str, [*command, *options]))
        self.process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=env)
        said = []
        for line in self.process.stderr:
            said.append(line)
            if found := re.search(r"http://127.0.0.1:(\d+)/", line):
                self.url, self.port = found[0], found[1]
                return
        pytest.fail("".join(said))

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()


class Page:
    """One tab."""

    def __init__(self, browser, url):
        browser.switch_to.new_window("tab")
        self._browser, self._tab = browser, browser.current_window_handle
        browser.get(url)
        self.run(
            "window.problems = [];"
            "for (const kind of ['error', 'unhandledrejection'])"
            "  addEventListener(kind, (event) => problems.push(`${event.message ?? event.reason}`));"
        )
        eventually(lambda: self.texts(".word"))
        self.settle()

    @property
    def browser(self):
        if self._browser.current_window_handle != self._tab:
            self._browser.switch_to.window(self._tab)
        return self._browser

    def close(self):
        """Returns any errors of its scripts, and anything that it loaded from elsewhere."""
        problems = self.run(
            "return [...problems, ...performance.getEntriesByType('resource')"
            ".map(({ name }) => name).filter((name) => !name.startsWith(location.origin))]"
        )
        self.browser.close()
        self._browser.switch_to.window(self._browser.window_handles[0])
        return problems

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def expect(self, selector, text, seconds=20):
        try:
            eventually(lambda: text in self.text(selector), seconds)
        except AssertionError:
            pytest.fail(f"{selector} says {self.text(selector)!r}, and not {text!r}")

    def find(self, selector, text=""):
        found = self.browser.find_elements(By.CSS_SELECTOR, selector)
        return next(e for e, own in zip(found, self.texts(selector), strict=True) if text in own)

    def click(self, selector, text=""):
        self.find(selector, text).click()
        self.settle()

    def settle(self):
        """Wait until the page has done all that it was told, or asks something."""
        ready = '#sentence[aria-busy="false"], dialog[open]'
        eventually(lambda: self.texts(ready))

    def type(self, keys):
        """Press keys such as `Shift+Right`, without waiting for the page."""
        actions = ActionChains(self.browser, duration=0)
        for key in keys.split():
            *held, last = (_KEYS.get(part, part) for part in key.split("+"))
            for modifier in held:
                actions.key_down(modifier)
            actions.send_keys(last)
            for modifier in held:
                actions.key_up(modifier)
        actions.perform()

    def press(self, keys):
        for key in keys.split():
            if key in ("Enter", "s", "r", "Shift+x", "Shift+p"):
                time.sleep(_GLANCE_SECONDS)
            self.type(key)
            self.settle()

    def answer(self, key, text):
        self.press(key)
        self.run("document.getElementById('answer').value = arguments[0]", text)
        self.type("Enter")
        self.settle()

    def is_in_view(self, selector):
        """Whether the last such element can be seen, with nothing over it."""
        return self.run(
            "const target = [...document.querySelectorAll(arguments[0])].at(-1);"
            "const { x, y, width, height } = target.getBoundingClientRect();"
            "return target.contains(document.elementFromPoint(x + width / 2, y + height / 2))",
            selector,
        )
