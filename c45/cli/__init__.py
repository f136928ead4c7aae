"""The `c45` command."""

from c45.cli.arguments import main

__all__ = ["main"]
