"""The entry point: finds the commands, and turns errors into one message and an exit status."""

import pkgutil
import sys
from copy import copy
from importlib import import_module
from typing import Any

import click

from marcopolo.errors import InputError
from marcopolo_sim.cli import commands
from marcopolo_sim.cli.paths import require_separate_files

INTERRUPTED = 130


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command

        def guarded(**options: Any) -> object:
            require_separate_files(options)
            return command.invoke(click.get_current_context())

        checked = copy(command)
        checked.callback = guarded
        return checked

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            cause = str(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            sys.exit(INTERRUPTED)
        click.echo(f"Error: {cause}", err=True)
        sys.exit(2)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="marcopolo-rl", prog_name="marcopolo")
def main() -> None:
    """Reinforcement learning small enough to be a circuit. Start with `marcopolo demo`."""
