"""The commands that run or look after an installation. They import its machinery only when called."""

import os
from pathlib import Path
from typing import Annotated

import typer

from barnraise.cli.terminal import say
from barnraise.errors import Refusal
from barnraise.home import current_home

commands = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
PublicUrl = Annotated[
    str, typer.Option(envvar="BARNRAISE_PUBLIC_URL", metavar="URL", help="The address that visitors use.")
]


@commands.command()
def up(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    public_url: PublicUrl = "",
    demo: Annotated[bool, typer.Option("--demo", help="Load the examples and start a public job.")] = False,
) -> None:
    """Run all of Barnraise in the foreground."""
    _serve_web(host, port, public_url, workers=True, demo=demo)


@commands.command()
def web(host: Host = "127.0.0.1", port: Port = 8000, public_url: PublicUrl = "") -> None:
    """Run only the web server, on the Postgres, Redis and storage that the environment names."""
    _require_shared_services()
    _serve_web(host, port, public_url, workers=False, demo=False)


@commands.command()
def worker() -> None:
    """Run only the server workers, on the Postgres, Redis and storage that the environment names."""
    from barnraise.running.roles import serve

    _require_shared_services()
    serve(current_home(), listener=None, workers=True)


@commands.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}
)
def manage(context: typer.Context) -> None:
    """Run one of Django's own commands on this home."""
    from django.core.management import execute_from_command_line

    from barnraise.running.roles import set_up_django, supervising

    with supervising(current_home()):
        set_up_django()
        execute_from_command_line(["barnraise manage", *context.args])


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Save the home's database, files and secret key in one file. Jobs may go on running."""
    from barnraise.running.backups import back_up

    back_up(current_home(), file)
    say(f"Saved {file}. It holds all data and the secret key, so keep it private.")


@commands.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty home from a backup."""
    from barnraise.running.backups import restore_into

    home = current_home()
    restore_into(home, file)
    say(f"Restored into {home.path}. `barnraise up` carries on with any unfinished jobs.")


def _serve_web(host: str, port: int, public_url: str, *, workers: bool, demo: bool) -> None:
    from barnraise.running.listening import check_public_url, host_names, listen
    from barnraise.running.roles import serve

    if public_url:
        check_public_url(public_url)
        os.environ["BARNRAISE_PUBLIC_URL"] = public_url
    with listen(host, port) as listener:
        allowed = [os.environ.get("BARNRAISE_ALLOWED_HOSTS", ""), *host_names(listener, host)]
        os.environ["BARNRAISE_ALLOWED_HOSTS"] = ",".join(allowed)
        serve(current_home(), listener=listener, workers=workers, demo=demo)


def _require_shared_services() -> None:
    """A role that fell back on its own home's key or files would seem to work, apart from the others."""
    needed = [["DATABASE_URL"], ["REDIS_URL"], ["BARNRAISE_SECRET_KEY"]]
    needed += [["BARNRAISE_S3_BUCKET", "BARNRAISE_STORAGE"]]
    if missing := [" or ".join(names) for names in needed if not any(map(os.environ.get, names))]:
        raise Refusal(
            f"Set {', '.join(missing)}, the same for every role. On one machine, `barnraise up` needs none."
        )
