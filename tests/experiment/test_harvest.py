"""harvest with single runs, as ChromiumOS configs use it."""
import re
from pathlib import Path

from support.lab import (
    ES2,
    HASHING,
    HERE,
    TRAILER,
    device,
    lab,
    make_trace,
    rendered,
    results,
    save,
)
from support.programs import run
from support.sshd import free_port

HEADER = "crostini    crouton           %  Trace name\n"


def by_name(fps):
    """A replay whose speed depends on the trace; one that is not listed fails."""
    cases = "".join(f"*/{name}.trace) {rendered(value)};; " for name, value in fps.items())
    return f"case [[trace-file]] in {cases} *) exit 7;; esac > [[prof-file]]"


def test_two_real_drivers_side_by_side(start_server):
    fast = device(start_server(), "fast", passes=["fps", "cpu"], timeout=500)
    slow = device(start_server(), "slow", passes=["fps", "cpu"], env={"GALLIUM_DRIVER": "softpipe"})
    shown = run("harvest", *save(lab(fast, slow, traces=[ES2]))).stdout
    one, two = sorted(results(), key=lambda path: path.suffixes[-2])
    assert one.read_text().endswith(
        "TRACE_ID: \nEXEC_ENV: host\nMACHINE_NAME: fast\nDELAY: 0\nTIMEOUT: 500\n"
    )
    assert (
        "softpipe" in two.read_text().split(TRAILER)[1] and str(one) in shown and str(two) in shown
    )
    fps = [float(re.search(r"average of (\S+) fps", path.read_text())[1]) for path in (one, two)]
    row = re.search(r"^es2\.trace +(\S+) +(\S+) +(\S+)%", shown, re.M)
    assert abs(float(row[1]) - fps[0]) < 0.06 and abs(float(row[3]) - 100 * fps[1] / fps[0]) < 0.06
    assert "glDrawArrays" in run("analyze", "-c", "compare-profiles", one, two).stdout


def test_one_machine_as_two_boards_replays_at_once_and_never_waits_for_itself(server):
    def meet(own, other):
        return device(
            server,
            own,
            profCommand=f"touch {own}; until [ -e {other} ]; do sleep 0.05; done; {HASHING}",
        )

    result = run("harvest", *save(lab(meet("a", "b"), meet("b", "a"), traces=[make_trace()])))
    assert len(results()) == 2 and "waiting" not in result.stderr and server.leftovers() == []


def test_the_fps_table(server):
    test = device(
        server, "t", exec_env="crostini", profCommand=by_name(dict(a=45, b=10, c=5, d=1, e=30))
    )
    reference = device(
        server, "r", exec_env="crouton", profCommand=by_name(dict(a=60, b=40, d=0.001, e=40))
    )
    traces = [make_trace(f"{name}.trace") for name in "abcde"]
    run(
        "harvest",
        *save(lab(test, reference, traces=[*traces, "gone.trace"])),
        "-compare-fps",
        status=1,
    )
    row_a = "   45.00,     60.00,     75.00%  a.trace\n"
    table = (
        HEADER
        + "   10.00,     40.00,     25.00%  b.trace\n"
        + row_a
        + "   30.00,     40.00,     75.00%  e.trace\n"
        + "    1.00,      0.00,       INF!  d.trace\n"
        + "c.trace error getting FPS: exit status 7\n"
        + "gone.trace error getting FPS: gone.trace: No such file or directory. "
        + "Correct the path, which starts from the working directory\n"
    )
    assert Path("compare_out.prof").read_text() == table

    run("harvest", *save(lab(test, reference, traces=traces[:1])), "--compare-fps=true")
    reference["Device"]["execEnv"] = "host"
    run("harvest", *save(lab(test, reference, traces=traces[:1])), "-compare-fps")
    other_pair = (
        "    host   crostini           %  Trace name\n   60.00,     45.00,    133.33%  a.trace\n"
    )
    assert Path("compare_out.prof").read_text() == table + row_a + other_pair


def test_an_unwritable_table_is_refused_before_any_replay(server):
    flags = save(lab(device(server, "a"), device(server, "b"), traces=[make_trace()]))
    assert (
        "cannot write no/table"
        in run("harvest", *flags, "-compare-fps", "-out", "no/table", status=1).stderr
    )
    assert results() == []


def test_a_dead_board_does_not_stop_the_other(server):
    dead = device(server, "dead", ssh={"port": free_port()})
    traces = [make_trace(), make_trace("b.trace")]
    result = run("harvest", *save(lab(dead, device(server, "live"), traces=traces)), status=1)
    assert result.stderr.count("Error:") == 1 and "Connection refused" in result.stderr
    assert len(results()) == 2 and re.search(r"b\.trace +failed +50", result.stdout)


def test_the_files_of_two_boards_in_one_directory_stay_apart():
    boards = [device(HERE, name, collect=["sensors"]) for name in "ab"]
    run("harvest", *save(lab(*boards, traces=[make_trace()])))
    runs = {}
    for path in results():
        _, _, stamp, ending = path.name.split(".", 3)
        runs.setdefault(stamp, []).append(ending)
    assert sorted(runs.values()) == [["a.prof", "a.sensors"], ["b.prof", "b.sensors"]]


def test_the_delay_comes_between_replays(server):
    command = f"date +%s.%N >>times; {HASHING}"
    run(
        "harvest",
        *save(
            lab(
                device(server, profCommand=command),
                traces=[make_trace(), make_trace("b.trace")],
                delay=1,
            )
        ),
    )
    first, second = map(float, (server.home / "times").read_text().split())
    assert second - first >= 1 and "DELAY: 1\n" in results()[0].read_text()
