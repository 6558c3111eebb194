"""The JSON Schema of the configuration. It follows lib/config/load.c and values.c."""
import json
import re
from typing import Any

from keys import Key

Schema = dict[str, Any]

LEGACY_DEVICES = ["CrostiniProfilerConfig", "CroutonProfilerConfig"]
NO_NUL = "^[^\\u0000]*$"
MAX_MEGAHERTZ = 100000
# The range of a number that is written as a string with an exponent is left to the loader.
WITH_EXPONENT = r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+"


def any_case(name: str) -> str:
    return "^" + "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in name) + "$"


def up_to(limit: int) -> str:
    """A pattern for the numerals from 0 to `limit`."""
    digits = str(limit)
    forms = [rf"\d{{1,{len(digits) - 1}}}"] if len(digits) > 1 else []
    for i, digit in enumerate(map(int, digits)):
        if digit:
            forms.append(rf"{digits[:i]}[0-{digit - 1}]\d{{{len(digits) - i - 1}}}")
    return f"0*({'|'.join([*forms, digits])})".replace(r"\d{0}", "")


def magnitude(limit: int, whole: bool) -> str:
    fractions = "" if whole or not limit else rf"|({up_to(limit - 1)})?\.\d+"
    return rf"({up_to(limit)}(\.0*)?{fractions})"


def number(low: int, high: int, whole: bool) -> Schema:
    """A number, or a string that spells one."""
    forms = [rf"\+?{magnitude(high, whole)}", WITH_EXPONENT]
    too_low = ""
    if low > 0:
        too_low = rf"(?!\+?{up_to(low - 1)}(\.\d*)?$)"
    else:
        forms.append(f"-{magnitude(-low, whole)}")
    return {
        "type": ["integer" if whole else "number", "string", "null"],
        "minimum": low,
        "maximum": high,
        "pattern": f"^{too_low}({'|'.join(forms)})$",
    }


def text(*other_types: str) -> Schema:
    return {"type": ["string", *other_types], "pattern": NO_NUL}


def array(items: Schema) -> Schema:
    return {"type": ["array", "null"], "items": items}


def has_key(pattern: str) -> Schema:
    return {"not": {"type": "object", "propertyNames": {"not": {"pattern": pattern}}}}


def members(keys: list[Key], place: str) -> Schema:
    """The usual spelling is for editors to offer; any other refers to it."""
    return {
        "type": ["object", "null"],
        "properties": {key["name"]: described(key, place) for key in keys},
        "patternProperties": {
            any_case(key["name"]): {"$ref": f"{place}/properties/{key['name']}"} for key in keys
        },
    }


def variant(keys: list[Key], place: str) -> Schema:
    named = {"patternProperties": {any_case("name"): {"type": "string", "minLength": 1}}}
    return members(keys, place) | {"type": "object", "allOf": [has_key(any_case("name")), named]}


def value(key: Key, place: str) -> Schema:
    choices = key.get("choices", "").split()
    match key["type"]:
        case "text" if choices:
            return {"enum": [*choices, "", None]}
        case "texts" if choices:
            return array({"enum": choices})
        case "text" | "path":
            return text("null")
        case "texts" | "paths":
            return array(text())
        case "word":
            return text("number", "null")
        case "command":
            return text("array", "null") | {"items": text()}
        case "boolean":
            return {"type": ["boolean", "null"]}
        case "integer" | "number":
            return number(key["min"], key["max"], key["type"] == "integer")
        case "runs":
            count = number(key["min"], key["max"], True)
            return {**count, "examples": ["auto"], "pattern": f"^auto$|{count['pattern']}"}
        case "frequency":
            megahertz = rf"\+?(?=.*[1-9])({up_to(MAX_MEGAHERTZ - 1)})?(\.\d*)?"
            return {
                "type": ["number", "string", "null"],
                "examples": ["min", "max"],
                "exclusiveMinimum": 0,
                "exclusiveMaximum": MAX_MEGAHERTZ,
                "pattern": f"^(|min|max|{megahertz}|{WITH_EXPONENT})$",
            }
        case "env":
            return {
                "type": ["object", "null"],
                "propertyNames": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
                "additionalProperties": text("number", "null"),
            }
        case "object":
            return members(key["members"], place)
        case "variants":
            return array(variant(key["members"], f"{place}/items"))
    raise SystemExit(f"schema.py does not know the type {key['type']}")


def described(key: Key, parent: str) -> Schema:
    description = key["help"] + (f" (default: {key['default']})" if "default" in key else "")
    return {"description": description} | value(key, f"{parent}/properties/{key['name']}")


def config_schema(device_keys: list[Key], tool_keys: list[Key], max_devices: int) -> str:
    device = {"$ref": "#/definitions/device"}
    include = text("array", "null") | {"items": text()}
    shared = {key["name"]: described(key, "#") for key in device_keys}
    shared["include"] = {"description": "files that apply first, relative to this one"} | include
    top = shared | {key["name"]: described(key, "#") for key in tool_keys}
    top |= {name: device for name in ["TargetDevice1", "TargetDevice2", *LEGACY_DEVICES]}
    numbered = r"TargetDevice[1-9]\d*"
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": 'Written by "make reference".',
        "title": "boardprof configuration",
        "allowComments": True,
        "allowTrailingCommas": True,
        "type": "object",
        "properties": top,
        "patternProperties": {
            f"^{numbered}$": device,
            f"^(?={numbered}$)TargetDevice(?!{up_to(max_devices)}$)": False,
        },
        **has_key(f"^({'|'.join(top)}|{numbered})$"),
        "definitions": {
            "device": {
                "description": "a board, for harvest",
                "type": ["object", "null"],
                "properties": {name: {"$ref": f"#/properties/{name}"} for name in shared},
                **has_key(f"^({'|'.join(shared)})$"),
            }
        },
    }
    # Arrays of plain values, and references, each on one line.
    flat = re.compile(r'(?<=": )(\[\n[^\[{]*?\n *\]|\{\n *"\$ref": .*\n *\})')
    return flat.sub(lambda m: json.dumps(json.loads(m[0])), json.dumps(schema, indent=1)) + "\n"
