"""Figures and the HTML page. Matplotlib and Jinja are imported only when something is drawn or rendered."""
