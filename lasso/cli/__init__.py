"""The `lasso` command."""

from lasso.cli.arguments import main

__all__ = ["main"]
