"""The `valent` command. Each subcommand imports its work only when it runs."""

import signal
import sys

import click

from .. import __version__
from ..errors import ValentError
from .audit import audit
from .bench import bench
from .evaluate import evaluate
from .explain import explain
from .export import export
from .info import info
from .lexicon import lexicon
from .report import report
from .score import score
from .serve import serve
from .train import train


@click.group(
    commands=[score, serve, train, evaluate, audit, explain, report, lexicon, bench, export, info],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="valent")
def cli() -> None:
    """Fast sentiment analysis."""


def main() -> None:
    try:
        sys.exit(cli.main(prog_name="valent", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (ValentError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    click.echo(f"valent: {' '.join(message.split())}", err=True)
    sys.exit(status)
