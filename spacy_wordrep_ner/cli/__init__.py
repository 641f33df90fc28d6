"""The `wordrep-ner` command. Each subcommand imports what it needs when it runs."""

import os
import signal
import sys
import warnings

import typer

from . import convert, evaluate, explain, fetch, induce, tag, train

app = typer.Typer(
    help="Fast, explainable named-entity recognition with spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tag.tag,
    train.train,
    evaluate.evaluate,
    explain.explain,
    convert.convert,
    fetch.fetch,
):
    app.command()(command)
app.add_typer(induce.app, name="induce")


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main() -> None:
    # So that being told to stop removes half-written files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.showwarning = _show_warning
    try:
        app(prog_name="wordrep-ner")
    except (ValueError, OSError, LookupError) as error:
        if os.environ.get("WORDREP_DEBUG") or isinstance(error, KeyError | IndexError):
            raise
        sys.exit(f"Error: {' '.join(str(error).split())}")
