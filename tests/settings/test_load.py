import re
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from watcher.errors import InputError
from watcher.model.comparison import Severity
from watcher.model.policy import CrawlerOverride, Purpose
from watcher.settings.load import default_path, load, starter
from watcher.settings.values import Channel, Heartbeat, Settings, Smtp, Watch, Web

SMTP = '[smtp]\nhost = "mail.example.com"\nfrom = "w@example.com"\n'
HOOK = '[channels.h]\ntype = "webhook"\nurl = "https://example.com/S3CRET"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "w.toml"
        path.write_bytes(text.encode(encoding))
        return replace(load(path), path=None)

    return read


@pytest.fixture
def variables(monkeypatch):
    for name in ("SLACK_WEBHOOK_URL", "DISCORD_WEBHOOK_URL", "HEARTBEAT_URL"):
        monkeypatch.setenv(name, "https://example.com/x")
    for name in ("SMTP_PASSWORD", "HOOK_SECRET", "WATCHER_TOKEN"):
        monkeypatch.setenv(name, "whsec_c2VjcmV0")
    monkeypatch.setenv("APPRISE_URL", "json://example.com/x")


def test_every_section(read):
    settings = read("""
        [watch]
        every = "5m"
        deep_every = "1d"
        timeout = "10s"
        concurrency = 50
        per_host = 1
        per_address = 4
        allow_private = true
        user_agent = "ours/1"
        critical_crawlers = ["Googlebot", "GPTBot"]
        [smtp]
        host = "mail.example.com"
        port = 2525
        security = "TLS"
        username = "me"
        password = " spaces count "
        from = "Robots, Inc. <w@example.com>"
        [channels.ops]
        type = "email"
        to = ["Ann <a@example.com>", "b@example.com; a@example.com"]
        min_severity = "critical"
        tags = ["Shop", "blog", "SHOP"]
        digest = "weekly"
        [channels.hook]
        type = "webhook"
        url = "https://example.com/h"
        secret = "whsec_c2VjcmV0cw"
        tags = []
        [crawlers."archive.org_bot"]
        purpose = "search"
        fallback = []
        obeys_star = false
        [heartbeat]
        url = "https://example.com/beat"
        every = "5m"
        [web]
        token = "t"
        base_url = "https://example.com/watcher/"
    """)
    assert settings.watch == Watch(300, 86_400, 0.5, 10, 50, 1, 4, True, "ours/1")
    assert settings.policy.critical_crawlers == ("Googlebot", "GPTBot")
    assert settings.policy.overrides == (CrawlerOverride("archive.org_bot", None, Purpose.SEARCH, (), False),)
    assert settings.smtp == Smtp(
        "mail.example.com", '"Robots, Inc." <w@example.com>', 2525, "tls", "me", " spaces count "
    )
    to = ("a@example.com", "b@example.com")
    assert settings.channels == {
        "ops": Channel("ops", "email", to, "", None, Severity.CRITICAL, ("shop", "blog"), "weekly"),
        "hook": Channel("hook", "webhook", (), "https://example.com/h", "whsec_c2VjcmV0cw==", tags=()),
    }
    assert settings.channels["ops"].min_severity is Severity.CRITICAL
    assert settings.heartbeat == Heartbeat("https://example.com/beat", 300)
    assert settings.web == Web("t", "https://example.com/watcher")


@pytest.mark.parametrize(
    ("given", "port", "security"),
    [
        ("", 587, "starttls"),
        ("port = 465", 465, "tls"),
        ('security = "tls"', 465, "tls"),
        ('security = "none"', 25, "none"),
    ],
)
def test_port_and_security_follow_each_other(read, given, port, security):
    smtp = read(SMTP + given).smtp
    assert (smtp.port, smtp.security) == (port, security)


def test_the_flag_outranks_the_variable_which_outranks_the_default(tmp_path, monkeypatch):
    assert load(None) == Settings()
    paths = [default_path(), tmp_path / "variable.toml", tmp_path / "flag.toml"]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert load(None).path == paths[0]
    monkeypatch.setenv("WATCHER_CONFIG", str(paths[1]))
    assert load(None).path == paths[1]
    assert load(paths[2]).path == paths[2]


def test_a_named_file_must_be_a_file(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is a folder"):
        load(tmp_path)
    monkeypatch.setenv("WATCHER_CONFIG", str(tmp_path / "gone.toml"))
    with pytest.raises(InputError, match=r"gone\.toml: no such settings file"):
        load(None)


@pytest.mark.parametrize("file", [None, "watcher.toml"])
def test_reading_the_settings_does_not_import_pydantic(tmp_path, file):
    (tmp_path / "watcher.toml").write_text('[watch]\nevery = "5m"\n')
    path = file and str(tmp_path / file)
    code = f"from watcher.settings.load import load; load({path!r})"
    code += "; import sys; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_from_notepad(read, encoding):
    text = '[crawlers.Bot]\r\n\xa0 operator\xa0= "Société\xa0X"\r\n'
    assert read(text, encoding).policy.overrides[0].operator == "Société\xa0X"


def test_variables_are_values_and_never_syntax(read, monkeypatch):
    monkeypatch.setenv("PASSWORD", 'a"b\\1 ${PORT}\r\n')
    monkeypatch.setenv("PORT", "2525")
    smtp = read(SMTP + 'port = "${PORT}"\nusername = "$${PORT}$x-${PORT}"\npassword = "${PASSWORD}"').smtp
    assert (smtp.port, smtp.username, smtp.password) == (2525, "${PORT}$x-2525", 'a"b\\1 ${PORT}')


MISTAKES = [
    ('[watch]\nevry = "5m"', "watch.evry: unknown key; did you mean `every`?"),
    ("[watch]\nzzzzzzzzzz = 1", "watch.zzzzzzzzzz: unknown key; use one of: every, deep_every"),
    ('[channel.a]\ntype = "slack"', "channel: unknown section; did you mean `channels`?"),
    ('every = "5m"', "every: is in the wrong section; move it under [watch]"),
    ("watch = 1", "watch: is not a section; write [watch]"),
    ('[[channels]]\ntype = "slack"', "channels: is not a section; write [channels.NAME]"),
    ('[channels]\ntype = "slack"', "channels.type: is not a section; put each under its own [channels.NAME]"),
    ("[watch]\nevery = 15", "watch.every: is not a duration"),
    ('[watch]\nevery = "0s"', "watch.every: is not a duration"),
    ("[watch]\nconcurrency = 0", "watch.concurrency: is not a number that can be used"),
    ("[watch]\nconcurrency = true", "watch.concurrency: is not a number that can be used"),
    ('[watch]\nallow_private = "perhaps"', "watch.allow_private: is neither true nor false"),
    ("[watch]\ncritical_crawlers = []", "watch.critical_crawlers: is empty"),
    ('[watch]\nuser_agent = "a\\nb"', "watch.user_agent: holds a line break"),
    ('[watch]\nuser_agent = "é"', "watch.user_agent: cannot be sent in an HTTP header"),
    ('[watch]\n"\\u001b[2J" = 1', "watch.\\x1b[2J: unknown key"),
    ('[smtp]\nhots = "x"\nfrom = "a@b.c"', "smtp.hots: unknown key; did you mean `host`?"),
    ('[smtp]\nhost = "x"', "smtp.from: is missing"),
    ('[smtp]\nhost = "smtp://u:S3CRET@x"\nfrom = "a@b.c"', "smtp.host: is not a host name"),
    ('[smtp]\nhost = "x:587"\nfrom = "a@b.c"', "smtp.host: is not a host name"),
    ('[smtp]\nhost = "x"\nfrom = "a@b.c, d@e.f"', "smtp.from: holds several addresses"),
    (SMTP + 'password = "S3CRET"', "smtp.username: is missing"),
    (SMTP + 'security = "ssl"', "smtp.security: is not one of the choices"),
    (SMTP + "password = S3CRET", "line 4: not valid TOML (invalid value)"),
    (SMTP + "password = “S3CRET”", "replace the curly quotes"),
    (SMTP + 'password = "S3CRET\\q"', "in single quotes"),
    (SMTP + 'password = "${S3CRET-x"', "smtp.password: `${` starts no variable"),
    (SMTP + 'password = "${UNSET_NAME}"', "smtp.password: the environment variable UNSET_NAME is not set"),
    (SMTP + SMTP, "give each key and section only once"),
    ('[web]\ntoken = "${EMPTY_NAME}"', "web.token: the environment variable EMPTY_NAME is empty"),
    ('[web]\ntoken = ""', "web.token: is empty"),
    ('[web]\nbase_url = "https://u:S3CRET@example.com"', "web.base_url: is shown in every message"),
    ('[channels.a]\ntype = "email"\nto = "a@b.c"', "channels.a: email needs a mail server"),
    (SMTP + '[channels.a]\ntype = "email"\nto = "ops"', "channels.a.to: is not an email address"),
    (SMTP + '[channels.a]\ntype = "email"\nto = "a@b.c d@e.f"', "channels.a.to: is not an email address"),
    (SMTP + '[channels.a]\ntype = "email"\nto = []', "channels.a.to: is empty"),
    ('[channels.a]\nurl = "https://example.com/S3CRET"', "channels.a.type: is missing"),
    ('[channels.a]\ntpye = "slack"', "channels.a.tpye: unknown key; did you mean `type`?"),
    ('[channels.a.b]\ntype = "slack"', 'write [channels."a.b"]'),
    ('[channels.a]\ntype = "slak"', 'channels.a.type: is not one of the choices; did you mean "slack"?'),
    ('[channels.a]\ntype = "slack"\nurl = "example.com/S3CRET"', "channels.a.url: is not a web address"),
    ('[channels.a]\ntype = "slack"\nurl = "https://x:S3CRET"', "channels.a.url: is not a web address"),
    ('[channels.a]\ntype = "apprise"\nurl = "nosuch://S3CRET"', "is not a URL that Apprise accepts"),
    ('[channels."a@b.c"]\ntype = "email"', "a name cannot hold '@'"),
    (HOOK + HOOK.replace(".h]", ".H]"), "differs from another only in its capitals"),
    (HOOK + 'secret = "S3CRETAA"', "channels.h.secret: is not `whsec_` followed by base64"),
    (HOOK + 'secret = "S3CRET!"', "channels.h.secret: is not `whsec_` followed by base64"),
    (HOOK + 'digest = "daily"', "channels.h.digest: does not apply to this type of channel"),
    (HOOK + 'min_severity = "warn"', 'did you mean "warning"?'),
    (HOOK + "tags = [1]", "channels.h.tags: must be a list of texts"),
    ('[crawlers.archive.org_bot]\npurpose = "seo"', 'write [crawlers."archive.org_bot"]'),
    ('[heartbeat]\nevery = "1m"', "heartbeat.url: is missing"),
    ("{\\rtf1 [watch]}", "not plain text"),
    ("a = " + "[" * 5000, "nested too deeply"),
    ("#" * 1_100_000, "the limit is 1 MiB"),
]


@pytest.mark.parametrize(("text", "said"), MISTAKES, ids=[said for _, said in MISTAKES])
def test_a_mistake_gets_one_line_with_a_next_step_and_no_secret(read, monkeypatch, caplog, text, said):
    monkeypatch.setenv("EMPTY_NAME", "")
    caplog.set_level("DEBUG")
    with pytest.raises(InputError) as caught:
        read(text).require()
    line = str(caught.value)
    assert said in line
    assert "w.toml: " in line and "; " in line and line.isprintable()
    assert "S3CRET" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_apprise_that_is_not_installed(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(InputError, match=r"channels\.a\.url: needs Apprise, which is not installed"):
        read('[channels.a]\ntype = "apprise"\nurl = "json://example.com"')


def test_printing_the_settings_shows_no_secret(read):
    text = (
        SMTP
        + 'username = "u"\npassword = "S3CRET"\n'
        + HOOK
        + 'secret = "whsec_S3CRETAA"\n[web]\ntoken = "S3CRET"'
    )
    assert "S3CRET" not in repr(read(text))


def test_the_starter_only_turns_deep_checks_on(read):
    assert read(starter()) == Settings(Watch(deep=True))


def test_the_starter_loads_uncommented_and_states_the_true_defaults(read, variables):
    settings = read(re.sub("(?m)^# ", "", starter()))
    assert list(settings.channels) == ["ops", "slack", "discord", "hook"]
    assert settings.watch == Watch(deep=True)
    assert settings.policy.critical_crawlers == Settings().policy.critical_crawlers
