"""The little Markdown that the references use: writing it, and turning it into a man page."""
import re
import textwrap
from collections.abc import Iterable, Iterator

INLINE = re.compile(
    r"\\(?P<escaped>.)|`(?P<code>[^`]+)`|\*(?P<stressed>[^*]+)\*|\[(?P<link>[^]]+)\]\([^)]*\)"
)


def escape(text: str) -> str:
    return re.sub(r"[\\`*<\[]|\b_|_\b", r"\\\g<0>", text)


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def literal(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def prose(text: str) -> list[str]:
    """The blocks of a plain text, in which indented lines are to stay as they are."""
    blocks = []
    for block in re.findall(r"(?:^ +\S.*\n?)+|(?:^\S.*\n?)+", text, re.M):
        if block.startswith(" "):
            blocks.append(literal(textwrap.dedent(block).splitlines()))
        else:
            blocks.append(escape(block.strip()))
    return blocks


def table(header: list[str], rows: list[list[str]]) -> str:
    """Columns without any text are left out."""
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    lines = [
        "| " + " | ".join(row[i].replace("|", "\\|") for i in used) + " |"
        for row in [header, *rows]
    ]
    return "\n".join([lines[0], "|---" * len(used) + "|", *lines[1:]])


def roff_characters(text: str) -> str:
    special = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}
    return "".join(special.get(c, c if c.isascii() else rf"\[u{ord(c):04X}]") for c in text)


def roff_inline(text: str) -> str:
    out, end = "", 0
    for match in INLINE.finditer(text):
        out += roff_characters(text[end : match.start()])
        end = match.end()
        if match["link"]:
            out += roff_inline(match["link"])
        elif match["escaped"]:
            out += roff_characters(match["escaped"])
        elif match["code"]:
            out += rf"\fB\%{roff_characters(match['code'])}\fP"
        else:
            out += rf"\fI{roff_characters(match['stressed'])}\fP"
    return out + roff_characters(text[end:])


def roff_text(text: str) -> Iterator[str]:
    for line in textwrap.wrap(
        roff_inline(text), 78, break_long_words=False, break_on_hyphens=False
    ):
        yield "\\&" * line.startswith(".") + line


def roff_table(lines: list[str]) -> Iterator[str]:
    """A tagged paragraph for each row: first cell, last cell, then the others with their titles."""
    header, _, *rows = (
        [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in lines
    )
    for row in rows:
        yield from (".TP", roff_inline(row[0]))
        yield from roff_text(row[-1])
        facts = [f"{title}: {cell}." for title, cell in zip(header[1:-1], row[1:-1]) if cell]
        if facts:
            yield from (".br", *roff_text(" ".join(facts)))


def roff_block(block: str) -> Iterator[str]:
    lines = block.splitlines()
    if block.startswith("## "):
        yield f".SH {roff_inline(block[3:]).upper()}"
    elif block.startswith("### "):
        yield f".SS {roff_inline(block[4:])}"
    elif block.startswith("#### "):
        yield from (".HP", *roff_text(block[5:]))
    elif block.startswith("|"):
        yield from roff_table(lines)
    elif block.startswith("- "):
        for item in re.split(r"^- ", block, flags=re.M)[1:]:
            yield from (r".IP \(bu 2", *roff_text(" ".join(item.split())))
    elif block.startswith(("    ", "```")):
        code = lines[1:-1] if block.startswith("```") else textwrap.dedent(block).splitlines()
        yield from (".IP", ".EX", *("\\&" + roff_characters(line) for line in code), ".EE")
    else:
        yield from (".PP", *roff_text(" ".join(block.split())))


def man_page(name: str, section: int, summary: str, text: str) -> str:
    """`make install` fills in the date and the version."""
    lines = [
        r'.\" Written by "make reference".',
        f'.TH {name.upper()} {section} @DATE@ "boardprof @VERSION@" "boardprof manual"',
        ".ad l",
        ".SH NAME",
        rf"{roff_characters(name)} \- {roff_characters(summary)}",
    ]
    text = re.sub(r"^<!--.*-->\n?", "", text, flags=re.M)
    for part in re.split(r"\n\n+(?=##)", text.strip("\n")):
        heading, *blocks = re.split(r"\n\n+", part)
        body = [line for block in blocks for line in roff_block(block)]
        lines += roff_block(heading)
        lines += [".RS 4", *body, ".RE"] if body and heading.startswith("####") else body
    return re.sub(r"^(\.(?:S[HS]|RS) .*\n)\.PP\n", r"\1", "\n".join(lines) + "\n", flags=re.M)
