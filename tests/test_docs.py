"""The manual and the help stay in step with each other and with the commands."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

from tests.support.sites import BLOCKED
from watcher.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def commands(group, before=()):
    for name, command in getattr(group, "commands", {}).items():
        yield " ".join([*before, name])
        yield from commands(command, (*before, name))


COMMANDS = list(commands(typer.main.get_command(app)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_commands_md_names_every_command():
    text = prose(ROOT / "docs" / "commands.md")
    assert {"add", "archive verify"} <= set(COMMANDS)
    assert [each for each in COMMANDS if not re.search(f"`{each}[` ]", text)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_a_plain_usage_line(cli, command):
    shown = cli(*command.split(), "--help").stdout
    assert re.search(rf"Examples?:.* watcher {command}\b", " ".join(shown.split()))
    assert "{" not in shown.partition("\n\n")[0]


@pytest.mark.parametrize("group", [[], ["archive"], ["channels"]])
def test_no_summary_is_cut(cli, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    summaries = cli(*group, "--help").stdout.partition("Commands:")[2]
    assert summaries and "..." not in summaries


def test_the_sample_mail_is_a_real_one(world, site):
    def timeless(text):
        return re.sub(r"\d{4}-\d\d-\d\d [\d:]{8}", "", text)

    world.add(site)
    site.serve(BLOCKED)
    world.check()
    (mail,) = world.mail.messages
    sent = mail.text.replace("\r\n", "\n").replace(f"{site.origin}/", "https://example.com/")
    sent = sent.replace(site.origin, "example.com")
    assert f"```text\n{timeless(sent)}```" in timeless((ROOT / "docs" / "channels.md").read_text("utf-8"))
