"""An X server without a screen."""
import os
import subprocess

import pytest


@pytest.fixture(scope="module")
def display():
    reader, writer = os.pipe()
    command = f"Xvfb -displayfd {writer} -screen 0 640x480x24 -nolisten tcp -noreset"
    xvfb = subprocess.Popen(command.split(), pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with open(reader) as number:
        yield number.readline().strip()
    xvfb.terminate()
    xvfb.wait()
