import asyncio
import base64
from dataclasses import replace

import pytest

from tests.channels.samples import blocked, message, saying, send, warning
from tests.support.receivers import Mailbox
from watcher.channels.sender import Sender
from watcher.model.events import Attempt
from watcher.settings.values import Channel, Settings

A, B, C = "a@example.com", "b@example.com", "c@example.com"


def to(*addresses):
    return Channel("ops", "email", addresses or (A,))


@pytest.fixture
def mailbox():
    with Mailbox() as box:
        yield box


def test_a_mail_has_both_parts_and_a_stable_id(mailbox):
    sent = message(blocked(url="https://w.example/alerts/17"))
    for _ in range(2):
        assert send(to(A, B), sent, mailbox.smtp) == Attempt(accepted=(A, B))
    mail, again = mailbox.messages
    assert mail["Subject"] == "[CRITICAL] example.com now blocks Googlebot and Bingbot"
    assert mail["Message-ID"] == again["Message-ID"] == f"<{sent.id}@example.com>"
    assert (mail["From"], mail["To"]) == ("watcher <watcher@example.com>", f"{A}, {B}")
    assert mail["Auto-Submitted"] == "auto-generated"
    for part in (mail.text, mail.html):
        for said in ("https://example.com/", "line 3, Allow: /", "line 2, Disallow: /", "09:15:00 UTC"):
            assert said in part
        assert "watcher diff example.com 1 2" in part and "https://w.example/alerts/17" in part


@pytest.mark.parametrize(("security", "password"), [("starttls", "pass"), ("tls", "pass"), ("tls", "pä€")])
def test_tls_and_signing_in(security, password, tmp_path, monkeypatch):
    with Mailbox(security, "me", password) as box:
        assert "authority that is not trusted" in send(to(), smtp=box.smtp).error
        monkeypatch.setenv("SSL_CERT_FILE", box.trust(tmp_path))
        for wrong in (replace(box.smtp, password=password + "x"), replace(box.smtp, username=None)):
            attempt = send(to(), smtp=wrong)
            assert "smtp.username" in attempt.error and not attempt.permanent
        assert box.messages == []
        assert send(to(), smtp=box.smtp) == Attempt(accepted=(A,))
        assert len(box.messages) == 1


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_certificate_for_another_name_is_refused(security, tmp_path, monkeypatch):
    with Mailbox(security, certified_name="other.example") as box:
        monkeypatch.setenv("SSL_CERT_FILE", box.trust(tmp_path))
        assert "was issued for another name" in send(to(), smtp=box.smtp).error
        assert box.messages == []


@pytest.mark.parametrize(
    ("security", "said"), [("starttls", "does not offer STARTTLS"), ("tls", "does not speak TLS")]
)
def test_tls_is_never_given_up(mailbox, security, said):
    assert said in send(to(), smtp=replace(mailbox.smtp, security=security)).error
    assert mailbox.messages == []


def test_a_server_that_is_down_and_comes_back(mailbox):
    mailbox.stop()
    attempt = send(to(A, B), message(accepted=(A,)), mailbox.smtp)
    assert "connection was refused" in attempt.error
    assert (attempt.permanent, attempt.accepted) == (False, (A,))
    mailbox.start()
    assert send(to(A, B), message(accepted=(A,)), mailbox.smtp) == Attempt(accepted=(A, B))


def test_each_recipient_gets_it_once_and_a_passing_refusal_outranks_a_lasting_one(mailbox):
    mailbox.refuse = {B: 550, C: 450}
    first = send(to(A, B, C), smtp=mailbox.smtp)
    assert (first.permanent, first.accepted) == (False, (A,))
    del mailbox.refuse[C]
    second = send(to(A, B, C), message(accepted=first.accepted), mailbox.smtp)
    assert second == Attempt(
        f"the mail server refused {B} (550 Refused); check the address", True, None, (A, C)
    )
    assert [mail.recipients for mail in mailbox.messages] == [[A], [C]]


def test_nobody_has_it_when_the_server_hangs_up_between_recipients(mailbox):
    mailbox.refuse = {B: 421}
    attempt = send(to(A, B, C), smtp=mailbox.smtp)
    assert attempt.error and (attempt.permanent, attempt.accepted, mailbox.messages) == (False, (), [])


def test_the_answer_to_a_rejected_mail_cannot_leak_the_password():
    with Mailbox(username="me", password="S3CRET") as box:
        box.data_reply = f"554 No: S3CRET {base64.b64encode(b'S3CRET').decode()}"
        attempt = send(to(), smtp=box.smtp)
    assert attempt == Attempt(
        f"mail server 127.0.0.1:{box.port}: it answered 554 No: *** ***", permanent=True, rejected=True
    )


@pytest.mark.parametrize("bad", ["x@y\r\nRCPT TO:<z@example.com>", "@", "ü@example.com"])
def test_an_unusable_address_holds_nobody_else_up(mailbox, bad):
    attempt = send(to(bad, A), smtp=mailbox.smtp)
    assert (attempt.permanent, attempt.accepted) == (True, (A,))
    assert attempt.error.isprintable()
    assert [mail.recipients for mail in mailbox.messages] == [[A]]


def test_an_unusable_address_is_not_tried_again_when_the_others_are_refused_too(mailbox):
    mailbox.refuse = {A: 550}
    attempt = send(to("ü@example.com", A), smtp=mailbox.smtp)
    assert (attempt.permanent, attempt.accepted) == (True, ())
    assert "takes only ASCII" in attempt.error


def test_an_international_domain(mailbox):
    assert send(to("a@bücher.example"), smtp=mailbox.smtp) == Attempt(accepted=("a@bücher.example",))
    assert mailbox.messages[0].recipients == ["a@xn--bcher-kva.example"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("x\r\nBcc: z@example.com", "x\\x0d\\x0aBcc: z@example.com"),
        ("=?utf-8?q?x=0D=0ABcc:_z@example.com?=", None),
        ("\udcff\u202e", "\\udcff\\u202e"),
        ("bücher.example größer " * 6 + "x", None),
        ("a" * 30 + " " + "b" * 30, None),
        ("word " * 30 + "x", None),
    ],
)
def test_a_subject_arrives_as_written(mailbox, text, shown):
    assert send(to(), message(saying(text)), mailbox.smtp).error is None
    assert mailbox.subjects == [f"[CRITICAL] {shown or text}"]
    assert "Bcc" not in mailbox.messages[0]


def test_markup_from_a_site_stays_text(mailbox):
    send(to(), message(saying('"><img src=x>{{7*7}}', url="javascript:x")), mailbox.smtp)
    page = mailbox.messages[0].html
    assert "&lt;img src=x&gt;{{7*7}}" in page
    assert "<img" not in page and "href" not in page


def test_five_hundred_sites_with_one_cause_are_all_named_in_one_mail(mailbox):
    names = [f"site{number}.example" for number in range(500)]
    send(to(), message(*(blocked(f"https://{name}") for name in names)), mailbox.smtp)
    (mail,) = mailbox.messages
    assert mail["Subject"].endswith("(same on 499 more sites)")
    assert all(name in mail.text and name in mail.html for name in names)


def test_a_thousand_different_alerts_stay_under_the_size_that_gmail_shows(mailbox):
    events = [warning(f"https://site{number}.example", f"/{number}/" + "&" * 900) for number in range(1000)]
    send(to(), message(*events), mailbox.smtp)
    (mail,) = mailbox.messages
    assert len(mail.html.encode()) < 100_000
    assert f"And {1000 - mail.text.count('[WARNING]')} more alerts" in mail.html


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("550 5.7.30 Basic authentication is not supported for Client Submission.", "MX host"),
        ("535 5.7.8 Authentication credentials invalid", "check smtp.username and smtp.password"),
        ("454 4.7.0 Try again later", ""),
    ],
)
def test_a_refused_sign_in_is_told_in_the_servers_words(reply, advice):
    with Mailbox("none", "me", "hunter2") as box:
        box.auth_reply = reply
        attempt = send(to(), smtp=box.smtp)
    assert reply in attempt.error and advice in attempt.error and not attempt.permanent
    assert ("check smtp.username" in attempt.error) == reply.startswith("535")


def test_all_channels_together_keep_within_microsofts_three_connections():
    class Counting(Mailbox):
        sending = most = 0

        async def handle_DATA(self, *arguments):
            self.sending += 1
            self.most = max(self.most, self.sending)
            await asyncio.sleep(0.1)
            self.sending -= 1
            return await super().handle_DATA(*arguments)

    async def burst(sender):
        channels = [Channel(f"team{n}", "email", (A,)) for n in range(6)]
        return await asyncio.gather(*(sender.send(each, message(blocked())) for each in channels))

    with Counting() as box:
        assert asyncio.run(burst(Sender(Settings(smtp=box.smtp)))) == [Attempt(accepted=(A,))] * 6
    assert box.most <= 3
