"""Standard Webhooks: one signed request per event."""

from standardwebhooks import Webhook

from watcher.channels import http
from watcher.channels.wire import Wire
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel
from watcher.times import iso, utc_now


def send(wire: Wire, channel: Channel, message: Message) -> Attempt:
    for event in message.events:
        body = http.encode({"type": event.type.value, "timestamp": iso(event.at), "data": event.data()})
        now = utc_now()  # not the injected clock: receivers compare this with their own
        headers = {"webhook-id": event.uuid, "webhook-timestamp": str(int(now.timestamp()))}
        if channel.secret:
            headers["webhook-signature"] = Webhook(channel.secret).sign(event.uuid, now, body.decode())
        attempt = http.request(wire, channel.url, body, headers).attempt(permanent=(410,))
        if attempt.error:
            return attempt
    return Attempt()
