"""The programs' command lines, from their -help."""
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from markup import escape, literal, prose, sentence, table

BUILT_IN = ("-help", "-version")
HELP = re.compile(
    r"(?P<name>[^:]+): (?P<summary>.*)\n\n"
    r"Usage: (?P<usage>(?:.+\n)+)\n"
    r"Flags:\n(?P<flags>(?:.+\n)+)\n?"
    r"(?:Subcommands.*\n(?P<subcommands>(?:.+\n)+))?"
    r"(?P<details>(?s:.*))"
)

CONVENTIONS = """\
`-x` equals `--x`. A value is given as `-x v` or `-x=v`, a switch bare or as `-x=false`, and the
last repeat wins. Flags may follow the operands, up to a `--`. Every program has `-help` and
`-version`. Results go to standard output; progress, warnings and errors to standard error."""

EXIT_STATUS = table(
    ["Exit status", "Meaning"],
    [
        ["0", "success"],
        ["1", "failure"],
        ["2", "bad usage"],
        ["3", "a regression; only with `-fail-above`"],
        ["4", "inconclusive; only with `-fail-above`"],
    ],
)


@dataclass
class Program:
    name: str
    summary: str
    usage: list[str]
    flags: list[list[str]]
    details: str
    subcommands: list["Program"]


def output_of(*command: Path | str) -> str:
    """With no PATH, so that an installed boardprof cannot change how programs are named."""
    return subprocess.check_output(command, text=True, env={"PATH": "/nonexistent"})


def rows_of(text: str | None) -> list[list[str]]:
    return [re.split(r"  +", line.strip(), maxsplit=1) for line in (text or "").splitlines()]


def read_program(*command: Path | str) -> Program:
    parts = HELP.fullmatch(output_of(*command, "-help"))
    assert parts, f"the -help of {command} has a new shape"
    return Program(
        parts["name"],
        parts["summary"],
        [line.strip() for line in parts["usage"].splitlines()],
        [row for row in rows_of(parts["flags"]) if row[0] not in BUILT_IN],
        parts["details"],
        [read_program(*command, name) for name, _ in rows_of(parts["subcommands"])],
    )


def details(program: Program, prefix: str = "") -> list[str]:
    return prose(re.sub(r"^Example: ", f"Example:\n  {prefix}", program.details, flags=re.M))


def flag_table(program: Program, explained: list[list[str]]) -> list[str]:
    """A flag that is among those `explained` is only named. The others join them."""
    known = [f"`{row[0].split()[0]}`" for row in program.flags if row in explained]
    new = [row for row in program.flags if row not in explained]
    explained += new
    rows = [[f"`{flag}`", escape(text)] for flag, text in new]
    blocks = [table(["Flag", "Meaning"], rows)] if rows else []
    if known:
        blocks.append(textwrap.fill(f"As above: {', '.join(known)}.", 100, break_on_hyphens=False))
    return blocks


def usage(program: Program, prefix: str = "") -> str:
    return literal(prefix + line for line in program.usage)


def subcommand_sections(
    program: Program, explained: list[list[str]], prefix: str = ""
) -> list[str]:
    blocks = []
    for sub in program.subcommands:
        blocks += [f"### {sub.name.split()[-1]}", usage(sub, prefix), sentence(escape(sub.summary))]
        blocks += [*details(sub, prefix), *flag_table(sub, explained)]
    return blocks
