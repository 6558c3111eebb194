"""The scripts that run on a board, under each kind of `sh`."""
from pathlib import Path

import pytest

from support.lab import HERE, announced, device, make_trace, rendered, save
from support.programs import run
from support.shells import each_shell


@each_shell
@pytest.mark.parametrize("where", ["local", "ssh"])
def test_the_chosen_shell_runs_our_scripts(request, board_sh, where):
    board = HERE if where == "local" else request.getfixturevalue("server")
    watchdog = "$(ls $BOARDPROF_LOCK_DIR/boardprof.lock | cut -d. -f3)"
    command = f"{{ {rendered()}; readlink /proc/{watchdog}/exe; }} > [[prof-file]]"
    [path] = announced(run("profile", *save(device(board, profCommand=command)), make_trace()))
    assert Path(path.read_text().splitlines()[1]).name == board_sh
