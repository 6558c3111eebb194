"""Git repositories to bisect. Each commit builds a stand-in benchmark whose score a test sets."""
import subprocess
from pathlib import Path

from support.analysis import tables
from support.one_line import LOCAL, SCORE, harvest

# The product has the sum of the files named *.speed. Its score wobbles by 0.2%, and drifts.
MAKE = """\
echo "making $(cat version)"; git rev-parse HEAD >>"$HOME/built"
[ ! -e broken ] && [ ! -e object ] && touch object || exit 3
{ echo "#!/bin/sh"; echo "speed=$(($(cat *.speed */*.speed 2>/dev/null | tr '\\n' +)0))"
  cat bench; echo "# $(cat version)"; } >object
chmod +x object; ln -s "$PWD/object" "$1/bench"
"""
BENCH = """\
n=0; [ ! -e count ] || read -r n <count; echo $((n + 1)) >count
echo Speed: $((speed * (10000 + n * n * 7 % 41 + n * 9)))
"""
BUILD = ["-repo", "repo", "-build", "sh make.sh [[files]]"]


class Repository:
    def __init__(self, path="repo", **files):
        self.path = Path(path)
        self.path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.count = 0
        self.first = self.commit(
            **(files or {"make.sh": MAKE, "bench": BENCH, "a.speed": "100\n"}), subject="Begin"
        )
        self.git("tag", "v1")

    def git(self, *words):
        settings = ["user.name=A", "user.email=a@example.com", "protocol.file.allow=always"]
        command = ["git", *(w for s in settings for w in ("-c", s)), "-C", self.path, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, subject=None, speed=None, **files):
        """Each gets another version, so that no two builds are the same. None removes a file."""
        self.count += 1
        if speed:
            files["a.speed"] = f"{speed}\n"
        for name, text in {"version": f"{self.count}", **files}.items():
            (self.path / name).unlink() if text is None else (self.path / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", subject or f"Change {self.count}")
        return self.head()

    def merge(self, branch):
        self.git("merge", "-q", "--no-ff", "-X", "ours", "-m", f"Merge {branch}", branch)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def everything(self):
        """All that a bisection must leave as it is."""
        files = [path for path in self.path.rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def words(*more, between="v1..main"):
    """With a seed, each build meets the same wobbles every time."""
    return ["-bisect", between, "-seed", 1, *BUILD, *SCORE, *more, "--", "[[files]]/bench"]


def bisect(*more, status=0, board=LOCAL, **options):
    return harvest(*words(*more, **options), status=status, board=board)


def built():
    """The commits whose build line has run, in that order."""
    log = Path.home() / "built"
    return log.read_text().split() if log.exists() else []


def answer(directory="r"):
    """What `culprit` calls it, and its rows."""
    shown = tables([directory], "culprit")
    return shown["bisection"][0]["answer"], shown["culprit"]
