"""`watcher init` with no terminal: what it writes, what it keeps and what it refuses."""

import pytest

from tests.support.receivers import Hook, Mailbox
from watcher.cli.main import FAMILIES, root_command
from watcher.cli.topics import TOPICS
from watcher.settings import secrets
from watcher.settings.draft import destination
from watcher.settings.load import default_path, load, starter
from watcher.settings.providers import provider_of

MINE = "# Mine.\n[watch]\ndeep = false"


@pytest.fixture
def init(cli, shop, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so no slip can reach a real service manager
    monkeypatch.delenv("SMTP_PASSWORD", raising=False)
    return lambda *options: cli("init", shop.origin, "--no-service", *options)


@pytest.fixture
def mine():
    default_path().parent.mkdir(parents=True)
    default_path().write_text(MINE)
    return default_path()


def test_alone_it_writes_the_commented_file_once(cli):
    assert cli("init").status == 0
    assert default_path().read_text() == starter() == cli("init", "--print").stdout
    assert default_path().stat().st_mode & 0o777 == 0o600
    assert "was left as it is" in cli("init").stderr


def test_it_only_adds_and_adds_nothing_twice(init, mine):
    with Hook(signed=False) as first, Hook(signed=False) as second:
        for hook in (first, second, first):
            result = init("--to", hook.url)
            assert result.status == 0, result.stderr
            assert "T0KEN" not in result.stdout + result.stderr + mine.read_text()
    assert mine.read_text().startswith(MINE + "\n")
    assert {name: each.url for name, each in load().channels.items()} == {
        "webhook": first.url,
        "webhook-2": second.url,
    }
    assert (len(first.events), len(second.events)) == (2, 1)


def test_a_failed_test_saves_nothing_and_a_server_is_never_replaced(init, cli, mine):
    with Mailbox() as mail:
        options = ("--to", "a@example.com", "--smtp", f"127.0.0.1:{mail.port}")
        failed = init(*options)
        assert failed.status == 3
        assert (
            "does not offer STARTTLS, so nothing was sent; check the port and --smtp-security"
            in failed.stderr
        )
        assert (mine.read_text(), cli("list", "--json").json) == (MINE, [])

        assert init(*options, "--smtp-security", "none", "--from", "Shop <w@example.com>").status == 0
        assert init("--to", "b@example.com").status == 0
        saved = mine.read_text()
        assert "has the mail server" in init("--to", "c@example.com", "--smtp", "127.0.0.1:9").stderr
    assert mine.read_text() == saved
    assert [(each.recipients, each["From"]) for each in mail.messages] == [
        ([name], "Shop <w@example.com>") for name in ("a@example.com", "b@example.com")
    ]


def test_run_again_it_tests_no_clients_channel(init, mine):
    with Hook(signed=False) as own, Hook(signed=False) as client:
        mine.write_text(f'{MINE}\n[channels.client]\ntype = "webhook"\nurl = "{client.url}"\ntags = ["a"]\n')
        assert "add --to" in init().stderr
        assert init("--to", own.url).status == init().status == 0
    assert (len(own.events), client.events) == (2, [])


def test_a_new_file_where_config_says_has_the_machines_time_zone(init, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    with Hook(signed=False) as hook:
        assert init("--to", hook.url, "--type", "slack", "--config", tmp_path / "new/w.toml").status == 0
    settings = load(tmp_path / "new/w.toml")
    assert (settings.watch.timezone, settings.channels["slack"].url) == ("Europe/Berlin", hook.url)
    assert "text" in hook.events[0] or "attachments" in hook.events[0]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ([], "add --to"),
        (["--to", "hooks.slack.com/S3CRET"], "no place for alerts"),
        (["--to", "nothing://S3CRET"], "not a URL that Apprise accepts"),
        (["--to", "a@example.com"], "--smtp HOST"),
        (["--to", "a@gmail.com"], "set SMTP_PASSWORD"),
        (["--to", "a@example.com", "--smtp", "me:S3CRET@127.0.0.1"], "no mail server's name"),
        (["--to", "a@example.com", "--smtp", "127.0.0.1:9", "--from", "me"], "the sender is not"),
        (["--to", "http://127.0.0.1:9/S3CRET", "--smtp", "127.0.0.1:9"], "are for mail"),
        (["--to", "http://127.0.0.1:9/S3CRET", "--type", "slak"], 'did you mean "slack"'),
        (["--print"], "give it alone"),
    ],
)
def test_slips(init, options, error):
    result = init(*options)
    assert (result.status, error in result.stderr, "S3CRET" in result.stderr) == (2, True, False), (
        result.stderr
    )
    assert not default_path().exists()


@pytest.mark.parametrize("data", [MINE.encode("utf-16"), b"channels = {}\n"])
def test_a_file_that_cannot_be_added_to_is_left(init, mine, data):
    mine.write_bytes(data)
    assert "cannot be added" in init("--to", "http://127.0.0.1:9/").stderr
    assert mine.read_bytes() == data


@pytest.mark.parametrize(
    ("where", "kind"),
    [
        ("mailto:a@example.com", "email"),
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://example.com/hooks.slack.com/services/x", "webhook"),
        (
            "https://prod-1.westus.logic.azure.com:443/workflows/ab/triggers/manual/paths/invoke?sig=x",
            "apprise",
        ),
        ("json://127.0.0.1:9", "apprise"),
    ],
)
def test_the_address_tells_the_type(where, kind):
    assert destination(where).type == kind


def test_a_provider_is_known_by_its_addresses_and_its_server():
    assert provider_of("A@GoogleMail.com") is provider_of("smtp.gmail.com:465") is not None
    assert provider_of("a@gmail.com.example") is None


def test_the_secrets_file_wins_keeps_the_users_lines_and_must_be_private(cli, mine, monkeypatch, caplog):
    mine.write_text('[web]\ntoken = "${TOKEN}"\n')
    monkeypatch.setenv("TOKEN", "from the shell")
    secrets.beside(mine).write_text('# Mine.\nexport TOKEN = "from the file"\r\nOLD=1\n')
    secrets.beside(mine).chmod(0o644)
    assert load().web.token == "from the file"
    assert "chmod 600" in caplog.text
    assert secrets.store(mine, {"OLD": "'2' ", "TOKEN": "from the file"}) == ["OLD"]
    assert secrets.read(mine) == {"TOKEN": "from the file", "OLD": "'2' "}
    assert secrets.beside(mine).read_text().startswith("# Mine.\n")
    assert secrets.beside(mine).stat().st_mode & 0o777 == 0o600

    secrets.beside(mine).write_text("S3CRET\n")
    error = cli("list").stderr
    assert "line 1 of" in error and "S3CRET" not in error


def test_help_lists_every_command_once_and_an_owners_five_first(cli):
    listed = [name for names in TOPICS.values() for name in names]
    assert sorted(listed) == sorted(root_command().commands)
    first = cli("--help").stdout.partition("Start here:\n")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in first.splitlines() if line[2] != " "] == listed[:5]


def test_each_command_is_found_by_loading_its_own_family():
    for family in FAMILIES.keys() - {"completion"}:
        assert sorted(root_command(family).commands) == sorted(FAMILIES[family])


def test_the_user_name_none_is_no_log_in(init):
    with Mailbox() as mail:
        server = ("--smtp", f"127.0.0.1:{mail.port}", "--smtp-security", "none", "--smtp-user", "none")
        for _ in range(2):
            assert (result := init("--to", "a@example.com", *server)).status == 0, result.stderr
    assert (len(mail.messages), load().smtp.username) == (2, None)
