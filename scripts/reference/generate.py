"""Behind `make reference`. Usage: generate.py BIN TABLES [--check]

TABLES is the program of tables.c. With --check, nothing is written, and stale files are an error.
"""
import json
import sys
from pathlib import Path

from console import console_section
from keys import fill_tables, objects
from markup import escape, man_page, sentence, table
from programs import (
    CONVENTIONS,
    EXIT_STATUS,
    Program,
    details,
    flag_table,
    output_of,
    read_program,
    subcommand_sections,
    usage,
)
from schema import config_schema

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ["profile", "harvest", "analyze", "merge", "get_device_info"]
PREFIX = "boardprof-"

OVERVIEW = """\
boardprof answers four questions: how fast does this run on that board, is B really slower than A,
why, and since which commit? It replays OpenGL and Vulkan traces or times any command, repeats the
runs, and gives a verdict with its cause. It also traces the scheduler, GStreamer pipelines and your
own programs. A board needs only an SSH server and a shell."""

NAMES = """\
Installed, each program is `boardprof-NAME`, and also `NAME` unless another program has
that name."""


def joined(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"


def see_also(page: str) -> list[str]:
    pages = [("boardprof", 7), *((PREFIX + name, 1) for name in PROGRAMS), (PREFIX + "config", 5)]
    return [
        "## See also",
        ", ".join(f"`{name}`({section})" for name, section in pages if name != page),
        "The manual starts at `share/doc/boardprof/README.md`, in the installation's prefix.",
    ]


def commands_page(programs: list[Program], console: list[str]) -> str:
    blocks = [
        '<!-- Written by "make reference". -->',
        "# Commands",
        NAMES,
        CONVENTIONS,
        EXIT_STATUS,
    ]
    explained: list[list[str]] = []
    for program in programs:
        blocks += [f"## {program.name}", sentence(escape(program.summary)), usage(program)]
        blocks += [*flag_table(program, explained), *details(program)]
        blocks += subcommand_sections(program, explained)
    return joined(*blocks, *console)


def program_page(program: Program, console: list[str]) -> str:
    name = PREFIX + program.name
    blocks = ["## Synopsis", *(f"#### `{PREFIX}{line}`" for line in program.usage)]
    blocks += ["## Description", sentence(escape(program.summary)), *details(program, PREFIX)]
    explained: list[list[str]] = []
    blocks += ["## Options", CONVENTIONS, *flag_table(program, explained)]
    if program.subcommands:
        blocks += ["## Subcommands", *subcommand_sections(program, explained, PREFIX)]
    if program.name == "analyze":
        blocks += console
    blocks += ["## Exit status", EXIT_STATUS, *see_also(name)]
    return man_page(name, 1, program.summary, joined(*blocks))


def overview_page(programs: list[Program]) -> str:
    rows = [[f"`{PREFIX}{program.name}`(1)", escape(program.summary)] for program in programs]
    blocks = ["## Description", OVERVIEW, NAMES, table(["Program", "Job"], rows)]
    text = joined(*blocks, *see_also("boardprof"))
    return man_page("boardprof", 7, "profile Linux boards over SSH", text)


def config_page(page: str) -> str:
    name = PREFIX + "config"
    text = joined("## Description", page.split("\n\n", 1)[1], *see_also(name))
    return man_page(name, 5, "the JSON configuration of profile and harvest", text)


def generate(binaries: Path, tables_program: Path) -> dict[str, str]:
    tables = json.loads(output_of(tables_program))
    device_keys, tool_keys = tables["device_sections"], tables["tool_sections"]
    # The table of collectors lies above that of keys, which thus cannot name them.
    collectors = output_of(binaries / "profile", "-complete", "-collect", "").split()[1:]
    for key in dict(objects(device_keys))["Profile.profilerConfig"]:
        if key["name"] == "collect":
            key["choices"] = " ".join(collectors)

    programs = [read_program(binaries / name) for name in PROGRAMS]
    console = console_section(tables["groups"])
    config = fill_tables((ROOT / "docs/config.md").read_text(), device_keys + tool_keys)
    return {
        "docs/commands.md": commands_page(programs, console),
        "docs/config.md": config,
        "packaging/boardprof.schema.json": config_schema(
            device_keys, tool_keys, tables["max_devices"]
        ),
        "packaging/man/boardprof.7": overview_page(programs),
        f"packaging/man/{PREFIX}config.5": config_page(config),
        **{f"packaging/man/{PREFIX}{p.name}.1": program_page(p, console) for p in programs},
    }


def main() -> None:
    stale = {
        name: text
        for name, text in generate(Path(sys.argv[1]), Path(sys.argv[2])).items()
        if not (ROOT / name).exists() or (ROOT / name).read_text() != text
    }
    if stale and "--check" in sys.argv:
        raise SystemExit(f"Out of date: {', '.join(stale)}. Run 'make reference'.")
    for name, text in stale.items():
        (ROOT / name).write_text(text)
        print(f"Wrote {name}")


if __name__ == "__main__":
    main()
