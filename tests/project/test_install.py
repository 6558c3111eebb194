"""make install, uninstall and deb, and the installed tree in use. See also packages/prove.sh."""
import io
import os
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pexpect
import pytest

from support import programs
from support.gst_plugin import gst_env  # noqa: F401
from support.installing import PROGRAMS, make, output_of
from support.lab import device, save
from support.programs import PLAIN_BIN, PLAIN_BUILD, run

# One worker takes them in turn, since each make may write to the build.
pytestmark = pytest.mark.xdist_group("test_install")

MULTIARCH = "lib/some-linux-gnu"


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def foreign_program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\necho foreign\n")
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged, and then moved. Of the short names, it has only `profile`."""
    folder = tmp_path_factory.mktemp("installed")
    settings = ["PREFIX=/opt/b", f"LIBDIR=/opt/b/{MULTIARCH}", "SHORT_NAMES=profile"]
    make("install", f"DESTDIR={folder}/the stage", *settings)
    assert os.listdir(folder / "the stage" / "opt") == ["b"]
    return (folder / "the stage/opt/b").rename(folder / "moved")


def test_every_program_runs_by_its_long_name_and_says_it(prefix):
    assert tree(prefix / "bin") == [*(f"boardprof-{name}" for name in PROGRAMS), "profile"]
    for name in PROGRAMS:
        program = prefix / "bin" / f"boardprof-{name}"
        assert program.resolve() == prefix / "libexec" / "boardprof" / name
        assert f"Usage: boardprof-{name} " in output_of(program, "-help")
        assert f"Try 'boardprof-{name} -help'" in output_of(program, "-bogus", status=2)


def test_messages_use_the_short_name_only_where_it_is_ours(prefix):
    def help_of(name):
        return output_of(prefix / "libexec/boardprof" / name, "-help", env={"PATH": prefix / "bin"})

    assert "Usage: profile " in help_of("profile") and "Example: profile " in help_of("profile")
    assert "Usage: boardprof-merge " in help_of("merge")
    assert "Example: boardprof-merge " in help_of("merge")


def test_a_moved_tree_finds_its_plugin(prefix, server, gst_env, monkeypatch):  # noqa: F811
    monkeypatch.setattr(programs, "BIN", prefix / "bin")
    pipeline = "gst-launch-1.0 -q fakesrc num-buffers=5 ! identity ! fakesink".split()
    config = save(device(server, env=gst_env))
    result = run("profile", *config, "-collect", "gstreamer", "--", *pipeline)
    assert re.fullmatch(r"OutFile=\S+\.bpt\n", result.stdout), result.stderr
    assert (prefix / MULTIARCH / "gstreamer-1.0" / "libgstboardprof.so").is_file()


def test_man_pages_render_without_a_warning(prefix):
    pages = [path for path in prefix.glob("share/man/*/*") if not path.is_symlink()]
    assert len(pages) == len(PROGRAMS) + 2
    assert output_of("mandoc", "-T", "lint", "-W", "warning", *pages) == ""
    assert output_of("groff", "-man", "-Tutf8", "-ww", "-z", *pages) == ""
    page = output_of("man", "-M", prefix / "share/man", "profile")
    assert "-host-key-policy POLICY" in page and "@" + "VERSION" not in page


def test_the_installed_manual_has_all_that_it_links_to(prefix):
    pages = list(prefix.glob("share/doc/boardprof/**/*.md"))
    links = [(p, link) for p in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", p.read_text())]
    assert len(links) > 100
    assert [link for page, link in links if not (page.parent / link).exists()] == []


COMPLETIONS = {
    "profile -pas": "profile -passes",
    "profile --keep": "profile --keep-trace",
    "profile -verbose -config my": r"profile -verbose -config my\ lab.json",
    "profile -config=my": r"profile -config=my\ lab.json",
    "profile -out m": "profile -out more/",
    "profile -collect app,ft": "profile -collect app,ftrace",
    "profile -timeout my": "profile -timeout my",
    "profile -check gam": "profile -check game.trace",
    "boardprof-merge -gpu gam": "boardprof-merge -gpu game.trace",
    "boardprof-get_device_info hard": "boardprof-get_device_info hardware",
    "boardprof-get_device_info diff -format mar": "boardprof-get_device_info diff -format markdown",
    "boardprof-get_device_info diff -format=js": "boardprof-get_device_info diff -format=json",
}
SHELLS = {
    "bash --norc": ". /usr/share/bash-completion/bash_completion",
    "zsh -f": "fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -uD",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(prefix, shell):
    Path("more").mkdir()
    Path("my lab.json").touch()
    Path("game.trace").touch()
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "XDG_DATA_DIRS": f"{prefix}/share"}
    env |= {"HOME": os.environ["HOME"], "TERM": "dumb", "PS1": "ready> "}
    with pexpect.spawn(shell, env=env, encoding="utf-8", timeout=300, dimensions=(50, 300)) as term:
        term.delaybeforesend = None
        term.expect_exact("ready> ")
        term.sendline(SHELLS[shell] + "; echo $((6 * 7)): loaded")
        term.expect_exact("42: loaded")
        for typed, expected in COMPLETIONS.items():
            term.expect_exact("ready> ")
            # The line is put in quotes, between Ctrl-A and Ctrl-E, and printed.
            term.sendline(f"{typed}\t\x01printf '%s: %s\\n' $((6 * 7)) '\x05'")
            term.expect(r"42: (.*?)\r\n")
            assert term.match[1].rstrip(" /") == expected.rstrip("/")


def test_a_program_builds_against_the_tracer_in_an_awkward_prefix(tmp_path):
    home = tmp_path / "Bob's tools & #1"
    said = make("install", "PREFIX=~/local", HOME=str(home))
    prefix = home / "local"
    assert f"add to LD_LIBRARY_PATH: {prefix}/lib\n" in said
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "boardprof-tracer", env=env))
    source = prefix / "share/doc/boardprof/examples/pipeline/pipeline.c"
    output_of("cc", "-pthread", source, *flags)
    output_of("./a.out", env={"LD_LIBRARY_PATH": prefix / "lib", "BOARDPROF_OUTPUT": "run.bpt"})
    assert '"spans":[{' in run("analyze", "-format", "json", "-c", "show-spans", "run.bpt").stdout


def test_other_programs_are_neither_shadowed_nor_replaced_nor_removed(tmp_path):
    prefix = tmp_path / "prefix"
    on_path = foreign_program(tmp_path / "other" / "harvest")
    in_the_way = foreign_program(prefix / "bin" / "merge")
    (prefix / "share/man/man1").mkdir(parents=True)
    (prefix / "include").mkdir()
    before = tree(prefix)
    built = {
        path: path.stat().st_mtime_ns for path in [*PLAIN_BIN.iterdir(), PLAIN_BUILD / "flags"]
    }

    # Our own programs are no rivals, and flags that the build did not have change nothing.
    env = {"PATH": f"{prefix}/bin:{PLAIN_BIN}:{on_path.parent}:{os.environ['PATH']}"}
    make("install", f"PREFIX={prefix}", f"LIBDIR={MULTIARCH}", **env)
    said = make("install", f"PREFIX={prefix}", CPPFLAGS="--no-such-flag", **env)
    assert built == {path: path.stat().st_mtime_ns for path in built}
    assert re.findall(r"Left out the short name (\w+), since there is (\S+)\. ", said) == [
        ("harvest", str(on_path)),
        ("merge", str(in_the_way)),
    ]
    assert not (prefix / MULTIARCH).exists()
    assert [path for path in tree(prefix) if re.search(r"/(harvest|merge)(\.1)?$", path)] == [
        "bin/merge",
        "libexec/boardprof/harvest",
        "libexec/boardprof/merge",
    ]
    assert "(boardprof)" in output_of(prefix / "bin" / "analyze", "-version")

    (prefix / "bin" / "analyze").unlink()
    later = foreign_program(prefix / "bin" / "analyze")
    make("uninstall", f"PREFIX={prefix}")
    assert tree(prefix) == sorted([*before, "bin/analyze"])
    assert output_of(later) == output_of(in_the_way) == "foreign\n"
    assert "Nothing to remove" in make("uninstall", f"PREFIX={prefix}")


def test_install_builds_with_the_settings_of_the_last_make(tmp_path):
    """The compiler notes its arguments and fails, so that no time goes into a build."""
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >"$0.said"\nexit 1\n')
    compiler.chmod(0o755)
    places = ["-j1", f"BUILD={tmp_path}/build", f"BIN={tmp_path}/bin", f"PREFIX={tmp_path}/prefix"]
    path = f"{tmp_path}:{os.environ['PATH']}"
    flags = "CFLAGS=-DA='a  #b' -DB='$$ORIGIN'"
    make(*places, flags, f"{tmp_path}/build/flags", PATH=path, CI="true")
    make(*places, "install", status=2, PATH=path)
    said = Path("cc.said").read_text().splitlines()
    assert {"-DA=a  #b", "-DB=$ORIGIN", "-Werror"} < set(said) and not Path("prefix").exists()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's tools")
def test_the_debian_package(tmp_path):
    make("deb", f"DEB_DIR={tmp_path}/a b", "DEB_DEPS=build", DPKG_DEB_COMPRESSOR_TYPE="none")
    (package,) = Path("a b").glob("boardprof_*.deb")
    archive = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
    members = tarfile.open(fileobj=io.BytesIO(archive)).getmembers()
    assert {(member.uname, member.gname) for member in members} == {("root", "root")}
    output_of("dpkg-deb", "-x", package, "root")
    files = tree("root")
    assert all(Path("root", name).exists() for name in files), "a link is broken"
    assert {"usr/bin/analyze", "usr/bin/boardprof-merge", "usr/share/man/man1/harvest.1.gz"} < set(
        files
    )
    assert [name for name in files if re.search(r"/merge(\.1\.gz)?$", name)] == [
        "usr/libexec/boardprof/merge"
    ]
    assert "(boardprof)" in output_of("root/usr/bin/harvest", "-version")

    meters = [os.uname().machine, "aarch64"] + ["arm"] * bool(
        shutil.which("arm-linux-gnueabihf-gcc")
    )
    assert {f"usr/libexec/boardprof/meter/{name}" for name in meters} < set(files)
    flags = ["-target", "local", "-target-dir", "t", "-result-dir", "r", "--", "true"]
    output_of("root/usr/bin/harvest", *flags)
    assert '"timer": "meter"' in Path("r/manifest.json").read_text()

    # Each library that a binary names must come from a package that is depended on.
    binaries = filter(Path.is_file, Path("root/usr/libexec/boardprof").iterdir())
    headers = output_of("objdump", "-p", *binaries)
    needed = set(re.findall(r"NEEDED +(\S+)", headers))
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "-f", package, "Depends"))
    architecture = output_of("dpkg", "--print-architecture").strip()
    depends = [f"{name}:{architecture}" for name in depends]
    provided = {Path(line).name for line in output_of("dpkg", "-L", *depends).splitlines()}
    assert "libssh.so.4" in needed and needed <= provided


def test_a_meter_is_built_though_the_programs_are_up_to_date(tmp_path):
    """As when a cross compiler was installed after the first build."""
    make("install", f"PREFIX={tmp_path}/p", f"METER_DIR={tmp_path}/meters", "METER_CROSS=")
    assert os.listdir("p/libexec/boardprof/meter") == [os.uname().machine]
