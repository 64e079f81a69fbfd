"""Discord's webhooks: one embed per entry, with Markdown escaped and mentions switched off."""

import asyncio
import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx

from watcher.channels import http, plain
from watcher.channels.fitting import CHAT_LIMITS, fit, length
from watcher.channels.layout import Entry, Layout, lay_out
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel, Settings

Embed = dict[str, Any]

_LONGEST_TITLE = 256
_LONGEST_DESCRIPTION = 4096
_LONGEST_MESSAGE = 6000
_COLOURS = {
    "critical": 0xD92D20,
    "warning": 0xF79009,
    "info": 0x2E90FA,
    "routine": 0x667085,
    "resolved": 0x12B76A,
    "acknowledged": 0x2E90FA,
    "test": 0x667085,
    "ok": 0x12B76A,
    "summary": 0x667085,
}
# Inline marks anywhere; the colon of a link or an emoji; headings and lists at the start.
# Brackets need none: `defuse` has already broken any disguised link.
_MARKDOWN = re.compile(r"[\\*_~`|<>]|:(?=//|\w+:)|^[#-]")


async def send(channel: Channel, message: Message, settings: Settings, now: datetime) -> Attempt:
    # Without `wait`, Discord reports success for messages that it then drops.
    url = httpx.URL(channel.url).copy_set_param("wait", "true")
    response = await http.request(str(url), http.encode(await asyncio.to_thread(payload, message)))
    attempt = response.attempt(permanent=(404,), suspect=(500,))
    if not attempt.error and response.headers.get("x-ratelimit-remaining") == "0":
        return Attempt(retry_after=http.wait(response.headers.get("x-ratelimit-reset-after")))
    if response.status == 429:
        with suppress(ValueError, LookupError, TypeError):
            asked = http.wait(str(json.loads(response.body)["retry_after"]))
            return attempt._replace(retry_after=asked or attempt.retry_after)
    return attempt


def payload(message: Message) -> dict[str, Any]:
    layout = lay_out(message)
    content = {"content": _escape(layout.subject)} if layout.summary else {}
    return {**content, "embeds": fit(layout, CHAT_LIMITS, _embeds, _fits), "allowed_mentions": {"parse": []}}


def _fits(embeds: list[Embed]) -> bool:
    descriptions = [length(embed["description"]) for embed in embeds]
    others = [length(embed.get("title", "") + embed.get("footer", {}).get("text", "")) for embed in embeds]
    return (
        max(descriptions, default=0) <= _LONGEST_DESCRIPTION
        and sum(descriptions + others) <= _LONGEST_MESSAGE
    )


def _embeds(layout: Layout) -> list[Embed]:
    embeds = [_embed(entry) for entry in layout.entries]
    if lines := [*map(plain.brief, layout.briefs), *filter(None, [layout.rest])]:
        embeds.append({"description": "\n".join(map(_escape, lines))})
    return embeds


def _embed(entry: Entry) -> Embed:
    embed: Embed = {"color": _COLOURS[entry.tone], "footer": {"text": plain.inline(entry.facts)}}
    headline, lines = _escape(entry.headline), []
    if length(headline) <= _LONGEST_TITLE:
        embed["title"] = headline
    else:
        lines.append(f"**{headline}**")
    if entry.url:
        # In the text: Discord refuses the whole message if it dislikes an embed's `url`.
        lines.append(f"[Open in the dashboard](<{httpx.URL(entry.url)}>)")
    if entry.also:
        lines.append(f"**The same on:** {_escape(entry.also)}")
    for part in entry.parts:
        if part.heading:
            lines.append(f"**{part.heading}**")
        for point in part.points:
            if point.message:
                lines.append(_escape(point.message))
            if point.table:
                lines.append(plain.fenced(plain.defuse(plain.aligned(point.table))))
    if entry.command:
        lines.append("Look further: `" + entry.command.replace("`", "'") + "`")
    return {**embed, "description": "\n".join(lines) or headline}


def _escape(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", plain.defuse(text))
