"""What docs/architecture.md says of the source."""
import re
from collections import defaultdict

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


def test_the_tracer_and_the_meter_stand_alone():
    assert not included_folders("onboard/tracer") and not included_folders("onboard/meter")


def sources():
    """Each C file of the product, without its comments."""
    for path in sorted([*ROOT.glob("lib/**/*.[ch]"), *ROOT.glob("cmd/**/*.[ch]")]):
        yield str(path.relative_to(ROOT)), re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def test_a_tag_has_one_definition():
    places = defaultdict(list)
    for path, code in sources():
        for tag in re.findall(r"\b(?:struct|enum|union) (\w+) \{", code):
            places[tag].append(path)
    assert len(places) > 100
    assert {tag: paths for tag, paths in places.items() if len(paths) > 1} == {}


# A search or comparison whose arguments hold our own message, or a library's.
READS_A_MESSAGE = re.compile(
    r"\b(?:strn?(?:case)?cmp|str(?:case)?str|memmem|sscanf|fnmatch|text_after|text_ends_with)"
    r"\([^;{]*?(?:->message\b|_error_string\(|_get_error\(|strerror\()"
)


def test_no_decision_reads_an_errors_text():
    assert READS_A_MESSAGE.search('if (err && strstr(err->message, "HTTP status 40"))')
    assert [path for path, code in sources() if READS_A_MESSAGE.search(code)] == []


def test_text_is_decoded_in_one_place():
    assert [path for path, code in sources() if "iconv_open(" in code] == ["lib/io/input_text.c"]
