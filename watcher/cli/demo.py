"""`watcher demo`."""

import typer

from watcher.cli import context
from watcher.cli.output import badge, say
from watcher.model.report import Finding, Severity

app = typer.Typer()


@app.command()
def demo(ctx: typer.Context) -> None:
    """Take an offline tour. It needs no network or settings, and leaves nothing behind.

    Example: watcher demo
    """
    from watcher.cli.render.terminal import print_finding
    from watcher.demo.tour import scenes

    say("A site on loopback, a temporary database and a webhook. Between two checks, 15 minutes pass.")
    for number, scene in enumerate(scenes(context.clock(ctx)), 1):
        say()
        say((f"{number}. {scene.story}", "bright_white"))
        for line in scene.robots.splitlines():
            say((f"   | {line}", "bright_black"))
        meaning = (
            "" if scene.checked.baseline or scene.checked.findings else " It changes nothing for any crawler."
        )
        say(
            f"   Archived as version {scene.checked.version}.{meaning}"
            + ("" if scene.received else " No alert.")
        )
        for event in scene.received:
            data = event["data"]
            mark = (
                ("RESOLVED", "green")
                if event["type"] == "alert.resolved"
                else badge(Severity(data["severity"]))
            )
            say(f"   The webhook receives {event['type']}: [", mark, f"] {data['title']}")
            if event["type"] == "alert.raised":
                say()
                for finding in data["findings"]:
                    print_finding(Finding.from_dict(finding), site=data["site"])
    say()
    say("Now watch a site of your own: watcher add example.com")
