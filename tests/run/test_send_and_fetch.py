"""-send, [[files]] and -fetch."""
import os
import shutil
from pathlib import Path

import pytest

from support.one_line import harvest, manifest


def program(path, line):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{line}\n")
    Path(path).chmod(0o755)


def output(side="*"):
    [path] = Path("r").glob(f"{side}/*.001.out")
    return path.read_text()


@pytest.mark.parametrize("dropbear", [False, True])
def test_what_the_board_has_is_not_sent_again_and_what_is_stale_goes(start_server, dropbear):
    server = start_server(dropbear=dropbear)
    board = [*server.target(), "-target-dir", "it's here"]
    program("build/bench", 'cd "$DIR"; find . -type f | sort; cat data/*')
    program("data/a b", "one")
    program("data/.old/x", "two")
    words = ["-send", "build/bench", "-send", "data/", "-env", "DIR=[[files]]", "--"]
    assert harvest(*words, "[[files]]/bench", board=board).stderr.count("uploading") == 3
    assert output() == "./bench\n./data/.old/x\n./data/a b\n#!/bin/sh\none\n"

    shutil.rmtree("data/.old")
    program("data/a b", "new")
    assert (
        "changed: send"
        in harvest("-resume", *words, "[[files]]/bench", board=board, status=1).stderr
    )
    shutil.rmtree("r")
    said = harvest(*words, "[[files]]/bench", board=board).stderr
    assert said.count("uploading") == 1 and "uploading a b" in said
    assert output() == "./bench\n./data/a b\n#!/bin/sh\nnew\n"


def test_library_paths_are_checked_there():
    program("old/libx.so", "")
    words = ["-send", "old", "-runs", 1, "-variant", "a=LD_LIBRARY_PATH=[[files]]/old"]
    line = "b=LD_LIBRARY_PATH=[[files]]/{} printenv LD_LIBRARY_PATH"
    command = ["--", "printenv", "LD_LIBRARY_PATH"]
    said = harvest(*words, "-variant", line.format("new"), *command, status=1).stderr
    assert "/new" in said and "the system's own would be measured" in said
    harvest(*words, "-check", *command)
    harvest(*words, "-variant", line.format("old"), *command)
    assert output("a") == output("b") and Path(output("a").strip(), "libx.so").exists()


def test_what_cannot_be_sent_is_refused():
    program("a/bench", "")
    program("b/bench", "")
    assert "gone" in harvest("-send", "gone", "--", "true", status=1).stderr
    both = harvest("-send", "a/bench", "-send", "b/bench", "--", "true", status=2).stderr
    assert "two would be [[files]]/bench" in both and not Path("r").exists()


def test_a_link_in_place_of_the_directory_is_not_followed():
    program("mine/keep", "")
    Path("staged").mkdir()
    Path(f"staged/boardprof-files-{os.getuid()}-1").symlink_to("../mine")
    program("bench", "")
    assert "is not ours" in harvest("-send", "bench", "--", "true", status=1).stderr
    assert Path("mine/keep").exists()


def test_each_run_brings_back_the_files_that_it_wrote(server):
    def home(*words):
        harvest(*words, board=server.target())

    home("--", "touch", "-d", "2001-01-01", "earlier.csv")
    shutil.rmtree("r")
    writes = "a=echo x >>'my r.csv'"
    home("-variant", writes, "-fetch", "*.csv", "-fetch", "$(touch no).log", "-runs", 2)
    first, second = manifest()["runs"]
    assert [Path("r", name).read_text() for name in second["attachments"]] == ["x\nx\n"]
    assert first["attachments"] == ["a/command.001.file.my r.csv"]
    assert first["flags"] == ["fetch: it wrote no file that matches $(touch no).log"]
    shutil.rmtree("r")
    home("--", "sh", "-c", "test -e earlier.csv && test ! -e no")
