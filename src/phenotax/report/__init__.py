"""Figures and the HTML page. Matplotlib and Jinja are imported only when something is drawn or rendered."""

from phenotax.report.catalogue import FIGURE_FILES, draw, figure_names
from phenotax.report.page import summary_html, write_report

__all__ = ["FIGURE_FILES", "draw", "figure_names", "summary_html", "write_report"]
