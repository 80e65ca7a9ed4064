"""The `barnraise` command. Only the module of the command that was asked for is imported."""

import sys
from importlib import import_module

import typer

from barnraise.cli.terminal import say
from barnraise.errors import Refusal

# Each module has a `commands = typer.Typer()` that holds the commands named here.
MODULES = {
    "serving": ["up", "web", "worker", "manage", "backup", "restore"],
    "running": ["run"],
    "trying": ["try"],
    "datasets": ["dataset"],
    "jobs": ["status", "result", "cancel", "pause", "resume", "retry", "delete"],
}


def build_app(command: str) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def barnraise() -> None:
        """MapReduce in the browsers of consenting visitors, and on the server when nobody is there."""

    for module in [module for module, names in MODULES.items() if command in names] or MODULES:
        app.add_typer(import_module(f"barnraise.cli.{module}").commands)
    return app


def main() -> None:
    try:
        build_app(sys.argv[1] if sys.argv[1:] else "")(prog_name="barnraise")
    except Refusal as refusal:
        say(f"Error: {refusal}")
        sys.exit(1)
