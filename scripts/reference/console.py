"""The reference of analyze's console commands."""
from collections import Counter
from typing import Any

from markup import escape, prose, sentence, table

Row = dict[str, Any]

INTRODUCTION = """\
These are typed at analyze's prompt, or given with `-c`. `help` lists those that apply to what is
open, and `help COMMAND` describes one. Options that several commands of a group share are
explained once, at its head."""


def options_of(command: Row) -> list[tuple[str, str]]:
    return [
        (
            option["form"],
            option["help"] + (f"; also {option['alias']}=" if "alias" in option else ""),
        )
        for option in command.get("options", [])
    ]


def option_table(options: list[tuple[str, str]]) -> list[str]:
    rows = [[f"`{form}`", escape(text)] for form, text in options]
    return [table(["Option", "Meaning"], rows)] if rows else []


def shared_options(commands: list[Row]) -> list[tuple[str, str]]:
    """Of several meanings of one form, only the commonest."""
    uses = Counter(option for command in commands for option in options_of(command))
    shared: dict[str, str] = {}
    for (form, text), count in uses.most_common():
        if count > 1:
            shared.setdefault(form, text)
    return list(shared.items())


def command_section(command: Row, shared: list[tuple[str, str]]) -> list[str]:
    forms = [o["form"] if o["required"] else f"[{o['form']}]" for o in command.get("options", [])]
    summary = sentence(escape(command["summary"]))
    if command["captures"] == 2:
        summary += " Needs two captures."
    if "alias" in command:
        summary += f" Also called `{command['alias']}`."
    return [
        f"#### `{' '.join([command['name'], *forms])}`",
        summary,
        *prose(command.get("help", "")),
        *option_table([option for option in options_of(command) if option not in shared]),
    ]


def console_section(groups: list[Row]) -> list[str]:
    blocks = ["## Console commands", INTRODUCTION]
    for group in groups:
        shared = shared_options(group["commands"])
        blocks += [f"### {group['name']}", f"For {escape(group['summary'])}."]
        blocks += option_table(shared)
        for command in sorted(group["commands"], key=lambda command: str(command["name"])):
            blocks += command_section(command, shared)
    return blocks
