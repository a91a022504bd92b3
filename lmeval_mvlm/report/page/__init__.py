"""The report as one HTML file that needs no network."""

from .render import render_page

__all__ = ["render_page"]
