"""Headless Chromium, for tests of pages."""
import contextlib
import json
import os
import re
import shutil
import tempfile

import pytest

from support.programs import SANITIZED
from support.sshd import wait_for

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,900"
)

# On a loaded machine, Chromium has been seen to answer for a page that it had not shown yet.
drives_browser = pytest.mark.flaky(reruns=2)


@contextlib.contextmanager
def chromium():
    """A Selenium driver; else a skip."""
    if SANITIZED:
        pytest.skip("pages are the same with sanitizers")
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        pytest.skip("Chromium is not installed")

    class Browser(webdriver.Chrome):
        def get(self, url):
            """Returns only once the new page says that its scripts have run."""
            self.execute_script("window.isOld = true")
            super().get(url)
            loaded = "return !window.isOld && document.readyState == 'complete'"
            wait_for(lambda: self.execute_script(loaded), url)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.ChromeOptions()
        options.binary_location = program
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in [*FLAGS.split(), f"--user-data-dir={home}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        service = webdriver.chrome.service.Service(driver, env={**os.environ, "HOME": home})
        with Browser(service=service, options=options) as browser:
            yield browser


def emulate(browser, width=1200, height=900, scheme="light"):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def charts(page):
    """The data of each chart in the text of a page."""
    return [json.loads(text) for text in re.findall("application/json>(.*?)</script>", page)]
