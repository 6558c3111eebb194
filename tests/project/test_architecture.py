"""What docs/architecture.md says of the source."""
import re

from support.programs import ROOT

FOLDERS = {path.name for path in (ROOT / "lib").iterdir() if any(path.rglob("*.c"))}


def included_folders(folder):
    """Each other folder of lib/ that this one includes, with a file that does."""
    return {
        name: path.relative_to(ROOT)
        for path in (ROOT / "lib" / folder).rglob("*.[ch]")
        for name in re.findall(r'^#include "([\w-]+)/', path.read_text(), re.M)
        if name in FOLDERS - {folder.split("/")[0]}
    }


def test_includes_point_down_the_table():
    page = (ROOT / "docs" / "architecture.md").read_text()
    order = re.findall(r"`([\w-]+)/`", " ".join(re.findall(r"^\| (`.*?) \|", page, re.M)))
    assert set(order) == FOLDERS
    for index, folder in enumerate(order):
        assert not {n: path for n, path in included_folders(folder).items() if n in order[:index]}


def test_the_tracer_stands_alone():
    assert not included_folders("onboard/tracer")
