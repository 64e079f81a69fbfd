"""Checking: `check`, `daemon` and `status`."""

from __future__ import annotations

import logging
from typing import Annotated

import typer

from watcher.app.documents import document
from watcher.cli import context, service
from watcher.cli.advice import no_channel
from watcher.cli.arguments import FailOn, Json, SiteNames, Tags
from watcher.cli.output import input_is_terminal, note, print_json, reaches, say
from watcher.cli.progress import progress_bar
from watcher.cli.render.checks import note_unconfirmed, print_pass, summary_document
from watcher.errors import InputError
from watcher.origins import short_name
from watcher.settings.draft import Draft
from watcher.settings.load import default_path, load, starter
from watcher.settings.values import Settings
from watcher.text import plural
from watcher.times import readable, roughly

app = typer.Typer()


@app.command()
def check(
    ctx: typer.Context,
    names: SiteNames = None,
    due: Annotated[bool, typer.Option("--due", help="Only sites whose turn has come.")] = False,
    deep: Annotated[bool, typer.Option("--deep", help="Also the page checks that are not due.")] = False,
    tags: Tags = None,
    fail_on: FailOn = None,
    adopt_settings: Annotated[
        bool,
        typer.Option(
            "--adopt-settings", help="Make these settings the monitor's, in place of another file's."
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check sites once, and send every waiting alert. From cron, this is all that is needed.

    --fail-on counts new findings and open alerts, but no repair.

    Example: watcher check --due
    """
    settings = context.settings(ctx)
    with progress_bar("Checking") as progress:
        # A cron job that looks in the wrong place must not pass for one with nothing to do.
        result = context.app(ctx, create=not due).sites.check(
            names or (),
            tags or (),
            due=due,
            deep=deep,
            adopt_settings=adopt_settings,
            by_hand=input_is_terminal(),
            progress=progress,
        )
    note_unconfirmed(result)
    if as_json:
        unconfirmed = [{"site": site, "unconfirmed": findings} for site, findings in result.unconfirmed]
        print_json(summary_document(result) | {"deep": unconfirmed})
    else:
        print_pass(result, settings)
        if result.unconfirmed:
            say(f"Checked the pages of {plural(len(result.unconfirmed), 'site')}.")
    if deep and not result.unconfirmed:
        note(
            "No page check ran. They wait while a site is paused or down, and `watcher add SITE "
            "--deep` turns them on."
        )
    if not (names or result.checked or due):
        context.note_if_empty(ctx)
    for each in result.unsent:
        if each.error in settings.unset.values():
            raise InputError(f"alerts wait for {each.name}: {each.error}")
    if not names:
        _note_unset(ctx, settings, from_cron=due)
    if reaches(result.severity, fail_on):
        raise typer.Exit(1)


def _note_unset(ctx: typer.Context, settings: Settings, *, from_cron: bool) -> None:
    """Before an alert is waiting for it. Beside a daemon, that does the sending."""
    for name, cause in settings.unusable_channels.items():
        if context.app(ctx).status.daemon_runs():
            return
        if from_cron:
            raise InputError(f"alerts cannot be sent to {name}: {cause}")
        note((f"Alerts cannot be sent to {name} from here: {cause}.", "yellow"))


@app.command()
def daemon(
    ctx: typer.Context,
    web: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Also serve the dashboard and the API there.")
    ] = None,
    install: Annotated[
        bool, typer.Option("--install", help="Run it as your own service, on this database and settings.")
    ] = False,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Stop and remove that service.")] = False,
    system: Annotated[
        bool, typer.Option("--system", help="Print a hardened systemd unit for the whole system.")
    ] = False,
) -> None:
    """Check sites on their schedule and send alerts, until stopped.

    SIGTERM and SIGINT stop it cleanly; SIGHUP reloads the settings. It logs to stderr, and with
    `--log-format json` as one object a line.

    --install uses systemd or launchd. Where neither answers, it prints the line for cron.

    Example: watcher daemon --install --web 127.0.0.1:8080
    """
    if install + uninstall + system > 1:
        raise InputError("give only one of --install, --uninstall and --system")
    if uninstall:
        service.uninstall()
    elif install or system:
        _prepare_service(ctx, web)
        (service.install if install else service.print_system_unit)(ctx, web)
    else:
        _run_daemon(ctx, web)


def _prepare_service(ctx: typer.Context, web: str | None) -> None:
    """What would stop the daemon, or make it useless, is better said here than in a service's log."""
    from watcher.web import address

    if not context.settings(ctx).require().path:
        # The service is told its file by name, so that it reads what is added there later.
        Draft(default_path(), b"", starter()).save()
        context.invocation(ctx).settings = None
    if web is not None:
        has_users = context.app(ctx).sign_ins.has_users()
        address.require_token(address.parse_listen(web), context.settings(ctx).web, has_users)
    for line in _idle_reasons(ctx):
        note((line, "yellow"))


def _idle_reasons(ctx: typer.Context) -> list[str]:
    no_site = "No site is watched, so nothing is checked. Add one with `watcher add example.com`."
    reasons = [None if context.app(ctx).sites.count() else no_site, no_channel(context.settings(ctx))]
    return list(filter(None, reasons))


def _run_daemon(ctx: typer.Context, web: str | None) -> None:
    from watcher.web import address
    from watcher.web.process import WebProcess

    settings, path = context.settings(ctx).require(), context.invocation(ctx).config
    has_users = context.app(ctx).sign_ins.has_users
    listening = None if web is None else address.bind(address.parse_listen(web), settings.web, has_users())
    monitor, log = context.app(ctx).status, logging.getLogger("watcher")
    context.start_log()
    for line in context.whereabouts(ctx):
        log.info("%s", line)
    for line in _idle_reasons(ctx):
        log.warning("%s", line)
    dashboard = None
    if listening:
        for line in address.cautions(settings.web, has_users()):
            log.warning("%s", line)
        dashboard = ctx.with_resource(WebProcess(*listening, context.target(ctx), settings))
    monitor.run_daemon(
        lambda: dashboard.adopt(load(path).require(), has_users()) if dashboard else load(path)
    )


@app.command()
def status(ctx: typer.Context, as_json: Json = False) -> None:
    """Show the monitor's own health. Exits with 1 when it is unwell, or nobody would hear.

    Example: watcher status
    """
    settings, state = context.settings(ctx), context.app(ctx, create=False).status.health()
    now, database, zone = state.now, context.app(ctx).database, context.zone(ctx)
    if as_json:
        print_json(
            document(state) | {"database": database.label, "settings": settings.path and str(settings.path)}
        )
        raise typer.Exit(0 if state.well else 1)

    daemons = [
        f"process {each.pid} on {each.host_name}, up {roughly(now - each.started_at)}"
        for each in state.daemons
    ]
    last = f"; the last check was {roughly(now - state.last_check_at)} ago" if state.last_check_at else ""
    unrouted = (
        f"; {plural(state.unrouted_events, 'event')} not yet given to a channel"
        if state.unrouted_events
        else ""
    )
    waiting, refused = (
        sum(getattr(each, name) for each in state.channels) for name in ("waiting", "refused")
    )
    for line in (
        *context.whereabouts(ctx),
        f"Daemon: {'; '.join(daemons) or 'not running'}",
        f"Sites: {state.sites:,} watched, {state.overdue_sites:,} overdue{last}",
        f"Alerts: {sum(state.open_alerts.values()):,} open{unrouted}",
        f"Deliveries: {waiting:,} waiting, {refused:,} refused",
        *(
            f"Muted: {short_name(each.site or f'the tag {each.tag}')} until {readable(each.until, zone)}"
            for each in state.mutes
        ),
    ):
        say(line)
    if state.damaged:
        say(f"Damaged: {plural(len(state.damaged), 'stored version')}; `watcher archive verify` lists them")
    for trouble in state.troubles:
        say(("Unwell: ", "red"), trouble)
    for reason in state.not_set_up:
        say(("Nobody would hear: ", "yellow"), reason)
    if state.well:
        say(("Well.", "green"))
    if state.follows:
        note((f"The monitor goes by other settings than these, from {state.follows}.", "yellow"))
    elif state.can_send and (advice := no_channel(settings)):
        note((advice, "yellow"))
    raise typer.Exit(0 if state.well else 1)
