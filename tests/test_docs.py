"""The manual is true: its examples run, its links resolve, and its reference matches the code."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.machine import PASSWORD
from tests.support.sites import NO_SITEMAP
from watcher.cli.main import root_command
from watcher.model.kinds import KINDS
from watcher.settings.load import load
from watcher.settings.schema import SECTIONS
from watcher.settings.values import Settings

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def read(name):
    return (DOCS / name).read_text("utf-8")


def blocks(text):
    """Each fenced block, as its language and its text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def links(page):
    """Each relative link, as its file and its anchor."""
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, fragment = unquote(link).partition("#")
        yield (page.parent / name).resolve() if name else page, fragment


def commands(group, before=()):
    for name, command in getattr(group, "commands", {}).items():
        yield " ".join([*before, name]), command
        yield from commands(command, (*before, name))


COMMANDS = dict(commands(root_command()))


def options_of(name):
    return {word for each in COMMANDS[name].params for word in (*each.opts, *each.secondary_opts)}


def shell(script, folder, environment=os.environ):
    """What the script prints, with this `watcher` and this Python first on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = environment | {"PATH": path, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    def resolves(target, fragment):
        if not (target.exists() and fragment):
            return target.exists()
        return fragment in map(anchor, re.findall(r"(?m)^#+ (.+)", prose(target)))

    assert [link for link in links(page) if not resolves(*link)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(PAGES[0])} == set()


def test_pages_that_the_source_names_exist():
    sources = [path for ending in ("py", "toml", "html") for path in ROOT.glob(f"watcher/**/*.{ending}")]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_reference_is_up_to_date():
    script = ROOT / "scripts" / "generate_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_section_of_the_settings_has_a_table():
    assert set(re.findall(r"generated: settings (\w+)", read("reference/settings.md"))) | {"headers"} == set(
        SECTIONS
    )


def test_every_kind_of_finding_has_one_row():
    findings = read("reference/findings.md").partition("## Remarks")[0]
    assert sorted(re.findall(r"(?m)^\| `(\w+)` \|", findings)) == sorted(KINDS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_real_commands_and_options(page):
    text = page.read_text("utf-8")
    lines = re.findall(r"`(watcher [^`]+)`", prose(page))
    for language, block in blocks(text):
        if language in ("sh", "console", "yaml", "crontab"):
            lines += re.findall(r"(?m)(?:^|\$ |\| |: |/bin/|  )(watcher [^#|>\n]+)", block)
    for line in lines:
        words = re.sub(r" --(db|config|log-format) \S+| --help| --version", "", line).split()[1:]
        if words and words[0] != "COMMAND":
            name = " ".join(words[:2]) if " ".join(words[:2]) in COMMANDS else words[0]
            assert name in COMMANDS, line
            assert {word for word in words if word.startswith("--")} <= options_of(name), line


@pytest.mark.skipif(sys.platform != "linux", reason="the service is that of Linux")
def test_getting_started_works_as_written(machine, shop):
    with socket.create_server(("127.0.0.1", 0)) as free:
        text = read("getting-started.md").replace("8000", str(free.getsockname()[1]))
    text = text.replace("smtp.shop.example", machine.smtp).replace(" shop.example", f" {shop.origin}")
    install, (_, dialogue), (_, ending), *steps = (each for each in blocks(text) if each[0] != "email")
    assert install[1].splitlines()[0] in (ROOT / "README.md").read_text("utf-8")  # and is not run here

    machine.has("systemctl", "loginctl")
    with machine.terminal("init") as terminal:
        for line in dialogue.splitlines():
            question, typed = re.fullmatch(r"(.*?[?:\]]) ?([^ \[]*)", line).groups()
            terminal.answer(question, PASSWORD if "Password" in question else typed)
        assert terminal.finish() == 0, terminal.screen
    assert set(ending.splitlines()) <= set(terminal.screen.splitlines())

    script, expected = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n", []
    for language, block in steps:
        if language == "text":
            expected[-1] = block
            continue
        script += f"echo NEXT STEP\n{block}"
        expected.append("")
        if block.endswith("&\n"):  # a reader is slower than a server's start
            port = re.search(r"\b\d{5}\b", block)[0]
            script += f"until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null; do kill -0 $!; sleep 0.1; done\n"
        if "watcher check" in block:  # and waits for the mail, which the service may be the one to send
            script += "until watcher alerts | grep -q 'mail: sent'; do sleep 0.1; done\n"

    script = f'watcher() {{ {shlex.join(machine.command)} "$@"; }}\n{script}'
    printed = shell(script, machine.home, machine.environment).split("NEXT STEP\n")[1:]
    for shown, output in zip(expected, printed, strict=True):
        assert set(shown.splitlines()) <= set(output.splitlines()), output
    assert [subject.startswith("[CRITICAL]") for subject in machine.mail.subjects] == [False, True]
    assert [each["site"] for each in json.loads(machine.run("list", "--json").stdout)] == [shop.origin]


@pytest.mark.parametrize(
    "example",
    [
        block
        for language, block in blocks(read("before-deploy.md") + read("gate.md"))
        if language == "console"
    ],
)
def test_the_examples_on_local_files_print_what_is_shown(example, tmp_path):
    script = "\n".join(re.findall(r"(?m)^\$ (.*)", example))
    assert shell(script, tmp_path) == re.sub(r"(?m)^\$ .*\n", "", example)


def test_the_settings_examples_load(tmp_path, monkeypatch):
    pages = [page for page in PAGES if page.name != "gate.md"]  # its TOML is a file of gate rules
    examples = [b for page in pages for language, b in blocks(page.read_text("utf-8")) if language == "toml"]
    smtp = '\n[smtp]\nhost = "127.0.0.1"\nfrom = "w@example.com"\n'
    for name in re.findall(r"\$\{(\w+)}", "".join(examples)):
        monkeypatch.setenv(name, "whsec_c2VjcmV0" if "SECRET" in name else "http://127.0.0.1:9/hook")
    monkeypatch.setenv("APPRISE_URL", "json://127.0.0.1:9")
    loaded = []
    for text in examples:
        (tmp_path / "watcher.toml").write_text(text + smtp * ("[smtp]" not in text), "utf-8")
        loaded.append(load(tmp_path / "watcher.toml").require())
    assert {each.type for settings in loaded for each in settings.channels.values()} == {
        "email",
        "webhook",
        "slack",
        "discord",
        "apprise",
    }
    assert any(settings.policy != Settings().policy for settings in loaded)


def test_the_sample_mails_are_real(world, site):
    def words(text):
        return " ".join(re.sub(r"\d{4}-\d\d-\d\d [\d:]{8}", "", text).split())

    site.serve(NO_SITEMAP)
    world.add(site)
    site.serve(b"User-agent: *\nDisallow: /\n")
    world.check()
    (mail,) = world.mail.messages
    sent = mail.text.replace(f"{site.origin}/", "https://example.com/").replace(site.origin, "example.com")
    whole, excerpt = (dict(blocks(read(page)))["email"] for page in ("getting-started.md", "../README.md"))
    assert words(whole) == words(sent)
    assert all(words(line) in words(sent) for line in excerpt.splitlines())


def keys_in(value):
    """Every key at any depth, except where the keys are data or depend on the kind of finding."""
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    inner = (each for key, each in value.items() if key not in ("access", "cells", "details", "origins"))
    return set(value).union(*map(keys_in, inner))


def test_the_json_of_every_command_has_the_documented_keys(world, site, tmp_path, monkeypatch):
    page = read("reference/json.md")
    sections = {anchor(each.partition("\n")[0]): each for each in re.split(r"(?m)^#+ ", page)}
    prints = {
        name: target
        for names, target in re.findall(r"(?m)^\| (`.+`) \| .*\(#(.+)\) \|$", sections["json"])
        for name in re.findall("`(.+?)`", names)
    }
    assert set(prints) == {name for name in COMMANDS if "--json" in options_of(name)}

    def described(target, seen):
        seen.add(target)
        words = set(re.findall(r"\w+", " ".join(re.findall("`(.+?)`", sections[target]))))
        linked = re.findall(r"\]\(#(.+?)\)", sections[target])
        return words.union(*(described(each, seen) for each in linked if each not in seen))

    monkeypatch.chdir(tmp_path)
    site.serve(b"User-agent: *\nDisallow: /admin/\n")
    site.serve(b'<meta name="robots" content="nofollow">', 200, {"Content-Type": "text/html"}, "/")
    world.add(site, "--deep")
    site.serve(b"User-agent: *\nDisallow: /\nDisallow: cart\n")
    world.clock.advance(minutes=15)
    Path("sites.csv").write_text(f"site\n{site.origin}\nftp://bad\n")
    Path("urls.csv").write_text("Page,Clicks\n/a,1\n")
    Path("robots.txt").write_text("User-agent: *\nDisallow: cart\n")
    old, new = f"{site.origin}@1", f"{site.origin}@2"
    arguments = {
        "check": ["--deep"],
        "add": [site.origin],
        "import": ["sites.csv", "--skip-invalid"],
        "compare": [old, new],
        "test": [new, "/a"],
        "lint": [new],
        "gate": ["robots.txt"],
        "impact": [old, new, "--urls", "urls.csv"],
        "search": ["admin"],
        "users add": ["anna", "--role", "viewer"],
        "users token": ["anna"],
        "fix": [site.origin],
        "archive export": ["history.jsonl"],
        "archive import": ["history.jsonl"],
        "archive backup": ["copy.db"],
        "archive restore": ["copy.db", "--db", "restored.db"],
    } | {name: [site.origin] for name in ("diff", "inspect", "approve", "history", "blame")}
    del prints["archive backfill"]  # it prints the same object as `archive import`
    for name in dict.fromkeys([*arguments, *prints]):
        document = world.json(*name.split(), *arguments.get(name, ()))
        assert keys_in(document) - described(prints[name], set()) == set(), name
        rows = " ".join(re.findall(r"(?m)^\| (`[^|]+) \|", sections[prints[name]]))
        printed = document[0] if isinstance(document, list) else document
        assert set(re.findall(r"\w+", rows)) - set(printed) == set(), name


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    shown = cli(*command.split(), "--help").stdout
    assert re.search(rf"Examples?:.* watcher {command}\b", " ".join(shown.split()))


@pytest.mark.parametrize("group", [[], ["archive"], ["channels"]])
def test_no_summary_is_cut(cli, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    summaries = cli(*group, "--help").stdout.partition("Commands:" if group else "Start here:")[2]
    assert summaries and "..." not in summaries
