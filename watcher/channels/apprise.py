"""Every other service, through the optional Apprise package."""

from datetime import datetime

from watcher.channels import plain
from watcher.channels.fitting import CHAT_LIMITS, fit, length
from watcher.channels.layout import Layout, lay_out
from watcher.model.events import Attempt, Message
from watcher.network import in_daemon_thread
from watcher.settings.values import Channel, Settings

_LONGEST_BODY = 8000  # whatever the service claims: escaping and cards add to it
_KINDS = {"critical": "failure", "warning": "warning", "resolved": "success"}


async def send(channel: Channel, message: Message, settings: Settings, now: datetime) -> Attempt:
    return await in_daemon_thread(lambda: _notify(channel, message))


def _notify(channel: Channel, message: Message) -> Attempt:
    try:
        import apprise
    except ImportError:
        return Attempt("Apprise is not installed; run `pip install apprise` where watcher is installed")
    # Its asynchronous mode and its own time limit start threads that the process would wait for at exit.
    services = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False, service_timeout=0))
    if not services.add(channel.url):
        return Attempt("Apprise does not accept the channel's URL; check it against `apprise --details`")
    layout = lay_out(message)
    title = plain.defuse(layout.subject)
    limit = min(_LONGEST_BODY, *(service.body_maxlen for service in services)) - length(title) - 2
    body = fit(layout, CHAT_LIMITS, _body, lambda text: length(text) <= limit)
    if length(body) > limit:  # as in a text message: the subject tells the story
        title, body = "", title
    kind = _KINDS.get(layout.entries[0].tone, "info") if layout.entries else "info"
    # As text, since Apprise then escapes it for services that read markup.
    if services.notify(body, title, apprise.NotifyType(kind), body_format=apprise.NotifyFormat.TEXT):
        return Attempt()
    cause = "Apprise could not deliver it; to see why, run `apprise -vv -b test URL` with its URL"
    return Attempt(cause, rejected=True)  # it does not say whether the text was at fault


def _body(layout: Layout) -> str:
    return plain.defuse(plain.text(layout, headline=False))
