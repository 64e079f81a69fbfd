import socket

import pytest

from watcher.fetch.bots import DOMAINS, Verifier

CLIENT = "192.0.2.1"


def raising(error):
    def lookup(_):
        raise error

    return lookup


@pytest.mark.parametrize(
    ("name", "address", "real"),
    [
        ("crawl-1.googlebot.com", CLIENT, True),
        ("Crawl-1.GoogleBot.com.", f"::ffff:{CLIENT}", True),
        ("crawl-1.googlebot.com", "192.0.2.2", False),
        ("crawl.notgooglebot.com", CLIENT, False),
        ("googlebot.com.example", CLIENT, False),
        ("1.gae.googleusercontent.com", CLIENT, False),
        ("1.bc.googleusercontent.com", CLIENT, False),
        ("msnbot-1.search.msn.com", CLIENT, False),
    ],
)
def test_both_lookups_must_agree(name, address, real):
    assert Verifier(DOMAINS["Google"], lambda _: [name], lambda _: [address]).verdicts([CLIENT]) == [real]


@pytest.mark.parametrize(("errno", "verdict"), [(1, False), (2, None)])
def test_no_name_is_an_impostor_but_no_answer_is_undecided(errno, verdict):
    verifier = Verifier(DOMAINS["Google"], raising(socket.herror(errno, "")), pytest.fail)
    assert verifier.verdicts([CLIENT]) == [verdict]


def test_a_client_is_looked_up_once():
    asked = []
    verifier = Verifier(DOMAINS["Google"], lambda address: asked.append(address) or [], pytest.fail)
    assert verifier.verdicts([CLIENT, CLIENT]) + verifier.verdicts([CLIENT]) == [False] * 3
    assert asked == [CLIENT]


def test_a_dead_name_server_is_not_asked_about_every_client():
    asked = []

    def reverse(address):
        asked.append(address)
        raise TimeoutError

    clients = [f"2001:db8::{n}" for n in range(1000)]
    assert Verifier(DOMAINS["Google"], reverse, pytest.fail).verdicts(clients) == [None] * 1000
    assert len(asked) < 200
