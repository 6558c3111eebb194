"""The tables of keys in docs/config.md. Each stands between <!-- keys PATH --> and <!-- end -->."""
import re
from collections.abc import Iterator
from typing import Any

from markup import table

Key = dict[str, Any]

REGION = re.compile(r"^(<!-- keys (\S+) -->\n).*?^(<!-- end -->)", re.M | re.S)
VALUES = {
    "text": "text",
    "path": "path",
    "word": "text or number",
    "frequency": "`min`, `max` or MHz",
    "command": "command",
    "boolean": "true or false",
    "texts": "array of texts",
    "paths": "array of paths",
    "env": "object of texts",
    "object": "object",
    "variants": "array of objects",
}


def values(key: Key) -> str:
    if "choices" in key:
        *first, last = (f"`{choice}`" for choice in key["choices"].split())
        return f"{'array of ' * (key['type'] == 'texts')}{', '.join(first)} or {last}"
    if key["type"] == "runs":
        return f"integer {key['min']} to {key['max']}, or `auto`"
    if key["type"] in ("integer", "number"):
        return f"{key['type']} {key['min']} to {key['max']}"
    return VALUES[key["type"]]


def objects(keys: list[Key], path: str = "") -> Iterator[tuple[str, list[Key]]]:
    for key in keys:
        if "members" in key:
            yield path + key["name"], key["members"]
            yield from objects(key["members"], f"{path}{key['name']}.")


def key_table(keys: list[Key]) -> str:
    rows = [[f"`{key['name']}`", values(key), key.get("default", ""), key["help"]] for key in keys]
    return table(["Key", "Value", "Default", "Meaning"], rows)


def fill_tables(page: str, sections: list[Key]) -> str:
    members = dict(objects(sections))
    shown = [members[path] for _, path, _ in REGION.findall(page)]
    for path, keys in members.items():
        if keys not in shown:
            raise SystemExit(
                f"docs/config.md needs the lines <!-- keys {path} --> and <!-- end -->"
            )
    return REGION.sub(lambda m: f"{m[1]}{key_table(members[m[2]])}\n{m[3]}", page)
