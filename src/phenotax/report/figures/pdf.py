"""A figure as a PDF for a journal: one column wide, with text that can be edited."""

import io
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_pdf import Op, PdfFile, RendererPdf
from matplotlib.figure import Figure
from matplotlib.text import Text

from phenotax.report.figures.canvas import WIDTH, styled

# The usual figure becomes 89 mm wide, and its text 6 to 7 points.
SCALE = 89 / 25.4 * 72 / WIDTH
# Every PDF reader has Helvetica, and embedding a font takes longer than drawing. It has these, but no minus sign.
HELVETICA, MINUS, DASH = "cp1252", "−", "–"


class Renderer(RendererPdf):
    def draw_text(self, gc: Any, x: float, y: float, s: str, *args: Any, **kwargs: Any) -> None:
        super().draw_text(gc, x, y, s.replace(MINUS, DASH), *args, **kwargs)


def as_pdf(figure: Figure, text: str) -> bytes:
    """`text` holds all that is written in the figure. A font is embedded if Helvetica can't write it."""
    text = text.replace(MINUS, DASH)
    is_plain = text.encode(HELVETICA, "replace").decode(HELVETICA) == text
    for written in figure.findobj(Text) if is_plain else ():
        written.set_fontweight("medium")  # As Helvetica calls its usual weight
    (width, height), stream = figure.get_size_inches(), io.BytesIO()
    with styled(), mpl.rc_context({"pdf.use14corefonts": is_plain, "pdf.fonttype": 42}):
        file = PdfFile(stream, metadata=dict.fromkeys(("Creator", "Producer", "CreationDate")))
        file.newPage(SCALE * width, SCALE * height)
        file.output(SCALE, 0, 0, SCALE, 0, 0, Op.concat_matrix)
        file.width, file.height = width, height  # Lines are cut off at these, before they are scaled.
        renderer = Renderer(file, 72, height, width)
        figure.draw(renderer)
        renderer.finalize()
        file.finalize()
        file.close()
    return stream.getvalue()
