"""Brings docs/reference/ up to date with the code. With --check, it only says what is out of date.

It rewrites whatever stands between `<!-- generated: NAME ARGUMENTS -->` and `<!-- end -->`. In the tables of
settings, kinds, routes and keys, the last column is edited by hand, in the page itself, and is kept. A new
row starts with the code's description, if there is one.
"""

import dataclasses
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import httpx
import typer

from watcher.cli.main import root_command
from watcher.model.kinds import KINDS
from watcher.model.policy import CRITICAL_CRAWLERS
from watcher.robots.crawlers import Crawler, catalogue
from watcher.settings import schema, values
from watcher.settings.fields import duration
from watcher.times import format_duration
from watcher.version import __version__

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference"
BLOCK = re.compile(r"(?s)(<!-- generated: ([^\n]+) -->\n)(.*?)(<!-- end -->)")
UNWRITTEN = "TO BE WRITTEN"

Schema = dict[str, Any]


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], old: str = "", by_hand: bool = False) -> str:
    """With `by_hand`, the last column keeps its text from `old`, the table as it stood."""
    written = {row[0]: row[-1] for row in map(cells, old.splitlines()) if row}
    lines = [columns]
    for row in rows:
        row = [cell.replace("|", r"\|") for cell in row]
        lines.append([*row[:-1], written.get(row[0]) or row[-1] or UNWRITTEN] if by_hand else row)
    head, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([head, "|---" * len(columns) + "|\n", *body])


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def walk(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from walk(below, f"{name} {word}")


def parameter_row(parameter: Any) -> list[str]:
    meaning = one_line(parameter.help).replace("*", r"\*")
    if parameter.param_type_name == "argument":
        return [f"`{parameter.metavar}`", meaning]
    value = "" if parameter.is_flag else f" {parameter.metavar}"
    if parameter.multiple and "Repeatable" not in meaning:
        meaning += " Repeatable."
    if parameter.required:
        meaning += " Required."
    elif parameter.default and not parameter.is_flag:
        meaning += f" The default is `{parameter.default}`."
    return [code(name + value for name in (*parameter.opts, *parameter.secondary_opts)), meaning]


def usage(argument: Any) -> str:
    word = argument.metavar if argument.required or "[" in argument.metavar else f"[{argument.metavar}]"
    return word + "..." * (argument.nargs == -1)


def commands(_old: str) -> str:
    found = dict(walk(root_command(), "watcher"))
    parts = [" · ".join(f"[{name[8:]}](#{name.replace(' ', '-')})" for name in found if " " in name) + "\n"]
    for name, command in found.items():
        text, *examples = re.split(r"Examples?:", command.help.replace("\b", ""))
        arguments = [usage(each) for each in command.params if each.param_type_name == "argument"]
        parts.append(f"### {name}\n")
        if arguments:
            parts.append(f"`{name} {' '.join(arguments)}`\n")
        parts.append(one_line(text) + "\n")
        if rows := [parameter_row(each) for each in command.params if each.help]:
            parts.append(table(["Option", "Meaning"], rows))
        if examples:
            lines = [line.strip() for line in examples[0].strip().splitlines()]
            parts.append("\n".join(["```sh", *lines, "```\n"]))
    return "\n".join(parts)


def settings(old: str, section: str) -> str:
    defaults = {
        "watch": values.Watch,
        "smtp": values.Smtp,
        "channels": values.Channel,
        "crawlers": Crawler,
        "heartbeat": values.Heartbeat,
        "web": values.Web,
        "summary": values.Letterhead,
    }[section]
    known = {each.name: each.default for each in dataclasses.fields(defaults)}
    known["critical_crawlers"] = CRITICAL_CRAWLERS
    forms = schema.SECTIONS[section]
    rows = []
    for name, read in {name: read for each in forms for name, read in each.keys.items()}.items():
        default = format_duration(known[name]) if read is duration else known.get(name)
        required = any(name in each.required for each in forms)
        shown = "required" if required else "none" if default in (None, "") else f"`{toml(default)}`"
        rows.append([f"`{name}`", shown, ""])
    return table(["Key", "Default", "Meaning"], rows, old, by_hand=True)


def toml(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(toml, value))}]"
    return f'"{value.replace(__version__, "VERSION")}"' if isinstance(value, str) else str(value).lower()


def kinds(old: str, *sources: str) -> str:
    rows = [[f"`{each.name}`", each.meaning, ""] for each in KINDS.values() if each.source.name in sources]
    return table(["Kind", "Meaning", "Severity"], rows, old, by_hand=True)


def crawlers(_old: str) -> str:
    rows = []
    for each in catalogue():
        obeyed = [*each.fallback, *["`*`"] * each.obeys_star]
        notes = ["Ignores robots.txt."] * each.ignores_robots
        notes += ["May ignore robots.txt."] * each.may_ignore_robots
        notes += ["Honours Crawl-delay."] * each.obeys_crawl_delay
        operator = f"[{each.operator}]({each.source})" if each.source else each.operator
        note = " ".join(filter(None, [*notes, each.note]))
        rows.append([f"`{each.name}`", operator, each.purpose, ", ".join(obeyed) or "nothing", note])
    return table(["Name", "Operator", "Purpose", "Without a group, it obeys", "Notes"], rows)


@cache
def served() -> tuple[Schema, str]:
    """The OpenAPI document and the metrics, from a real server with an empty database."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "watcher.toml").touch()
        command = [sys.executable, "-um", "watcher", "web", "--listen", "127.0.0.1:0"]
        files = {"WATCHER_DB": f"{folder}/watcher.db", "WATCHER_CONFIG": f"{folder}/watcher.toml"}
        with subprocess.Popen(command, env=os.environ | files, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = next(
                    found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line))
                )
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    return client.get("/openapi.json").json(), client.get("/metrics").text
            finally:
                server.kill()


def resolved(shape: Schema) -> Schema:
    return served()[0]["components"]["schemas"][shape["$ref"].split("/")[-1]] if "$ref" in shape else shape


@cache
def headings() -> dict[str, str]:
    """The heading in json.md under which each of OpenAPI's objects stands."""
    found = {}
    for section in (REFERENCE / "json.md").read_text("utf-8").split("\n### ")[1:]:
        for name in re.findall(r"<!-- generated: keys (\S+)", section):
            found[name] = section.partition("\n")[0]
    return found


def type_of(shape: Schema, page: str = "") -> str:
    inner = resolved(shape)
    keys = inner.get("properties", {})
    if "anyOf" in inner:
        return " or ".join(type_of(each, page) for each in inner["anyOf"])
    if "enum" in inner:
        return code(inner["enum"])
    if {"items", "next"} <= set(keys):
        return f"page of {type_of(keys['items']['items'], page)}"
    if keys:
        name = shape["$ref"].split("/")[-1]
        if name not in headings():
            sys.exit(f"Give json.md a heading for {name}, with `<!-- generated: keys {name} -->` below it.")
        return f"[{headings()[name]}]({page}#{headings()[name].lower().replace(' ', '-')})"
    if "items" in inner:
        return f"array of {type_of(inner['items'], page)}"
    if isinstance(inner.get("additionalProperties"), dict):
        return f"map to {type_of(inner['additionalProperties'], page)}"
    return "time" if inner.get("format") == "date-time" else inner.get("type", "any")


def keys(old: str, name: str, base: str = "") -> str:
    """Without the keys of `base`, which has a table of its own."""
    inherited = resolved({"$ref": base})["properties"] if base else {}
    rows = [
        [f"`{key}`", type_of(shape), one_line(shape.get("description"))]
        for key, shape in resolved({"$ref": name})["properties"].items()
        if key not in inherited
    ]
    return table(["Key", "Type", "Meaning"], rows, old, by_hand=True)


def routes(old: str) -> str:
    rows = []
    for path, operations in served()[0]["paths"].items():
        for method, operation in operations.items():
            asked = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
            takes = [code(name for name in asked if name not in ("limit", "offset"))]
            for media, body in operation.get("requestBody", {}).get("content", {}).items():
                fields = resolved(body["schema"].get("anyOf", [body["schema"]])[0]).get("properties")
                takes.append(f"JSON with {code(fields)}" if "json" in media else "a file as the body")
            status, answer = min(operation["responses"].items())
            shape = answer.get("content", {}).get("application/json", {}).get("schema")
            gives = type_of(shape, "json.md") if shape else "text" if "content" in answer else status
            route = f"`{method.upper()} {path.removeprefix('/api/v1')}`"
            meaning = one_line(operation.get("description"))
            rows.append([route, "; ".join(dict.fromkeys(filter(None, takes))), gives, meaning])
    return table(["Route", "Takes", "Gives", "Meaning"], rows, old, by_hand=True)


def metrics(_old: str) -> str:
    rows = []
    for name, meaning in re.findall(r"(?m)^# HELP (\S+) (.+)", served()[1]):
        labels = ",".join(re.findall(r"(\w+)=", re.search(rf"(?m)^{name}\b.*", served()[1])[0]))
        rows.append([f"`{name}{{{labels}}}`" if labels else f"`{name}`", meaning])
    return table(["Metric", "Meaning"], rows)


GENERATORS = {each.__name__: each for each in (commands, settings, kinds, crawlers, keys, routes, metrics)}


def regenerated(block: re.Match[str]) -> str:
    name, *arguments = block[2].split()
    return f"{block[1]}\n{GENERATORS[name](block[3], *arguments)}\n{block[4]}"


def main(check: bool = False) -> None:
    faults = []
    for page in sorted(REFERENCE.glob("*.md")):
        old = page.read_text("utf-8")
        new = BLOCK.sub(regenerated, old)
        if new != old and check:
            faults.append(f"{page.name} is out of date. Run: python scripts/generate_reference.py")
        elif new != old:
            page.write_text(new, "utf-8")
        unwritten = (cells(line)[0] for line in new.splitlines() if UNWRITTEN in line)
        faults += [f"{page.name}: replace {UNWRITTEN} in the row of {row}." for row in unwritten]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    typer.run(main)
