"""Headless Chromium, for tests of pages."""
import json
import os
import re
import shutil
import tempfile

import pytest

from support.sshd import HANG_LIMIT_S, wait_for

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,900"
)

# A chart is drawn when it learns its size, which is in the first frame that has it.
AFTER_A_FRAME = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


@pytest.fixture(scope="session")
def chromium():
    """A Selenium driver, whose get() returns once the new page has been drawn."""
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        pytest.skip("Chromium is not installed")

    class Browser(webdriver.Chrome):
        def get(self, url):
            self.execute_script("window.isOld = true")
            super().get(url)
            loaded = "return !window.isOld && document.readyState == 'complete'"
            wait_for(lambda: self.execute_script(loaded), url)
            self.wait_until_drawn()

        def wait_until_drawn(self):
            self.execute_async_script(AFTER_A_FRAME)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.ChromeOptions()
        options.binary_location = program
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in [*FLAGS.split(), f"--user-data-dir={home}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        service = webdriver.chrome.service.Service(driver, env={**os.environ, "HOME": home})
        with Browser(service=service, options=options) as session:
            session.set_script_timeout(HANG_LIMIT_S)
            yield session


@pytest.fixture
def browser(chromium):
    """The suite's one browser, in a wide, light window. No page may log anything."""
    emulate(chromium)
    yield chromium
    assert chromium.get_log("browser") == []


def emulate(browser, width=1200, height=900, scheme="light"):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def charts(page):
    """The data of each chart in the text of a page."""
    return [json.loads(text) for text in re.findall("application/json>(.*?)</script>", page)]
