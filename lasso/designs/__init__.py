"""Designs: the matrix X, dense or sparse, whole or in tiles, and every product with it."""

from lasso.designs.design import Design
from lasso.designs.tiles import Piece, Tile, correlate, correlate_some, join

__all__ = ["Design", "Piece", "Tile", "correlate", "correlate_some", "join"]
