"""A plot as an image: a file of its own, or part of a page."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesideal_rs.plots.lettering import set_by_browser
from bayesideal_rs.plots.style import off_screen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Past this many points on one axes, pixels take less room than vectors.
_MAX_VECTOR_POINTS = 5000
# XML has no way to write these, and one of them in a name would blank the whole image.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Picture:
    """A titled plot. `draw` returns its axes, or an array of them.

    Both formats print from a canvas of their own, because `savefig` draws a figure twice.
    """

    title: str
    draw: Callable[[], Any]

    def png(self) -> bytes:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        image = io.BytesIO()
        # At this resolution hinting adds nothing but time.
        with self._figure({"text.hinting": "no_hinting"}) as figure:
            figure.set_dpi(150)
            canvas: Any = FigureCanvasAgg(figure)
            canvas.print_png(image, pil_kwargs={"compress_level": 3})
        return image.getvalue()

    def svg(self) -> str:
        """Text stays text for the browser to set, which is sharper and halves the time to draw."""
        from matplotlib.backends.backend_svg import FigureCanvasSVG

        image = io.StringIO()
        settings = {"svg.fonttype": "none", "svg.image_inline": True, "svg.hashsalt": "fixed"}
        with set_by_browser(), self._figure(settings) as figure:
            for ax in figure.axes:
                if sum(np.size(line.get_xdata()) for line in ax.lines) > _MAX_VECTOR_POINTS:
                    for line in ax.lines:
                        line.set_rasterized(True)
            canvas: Any = FigureCanvasSVG(figure)
            canvas.print_svg(image, metadata={"Date": None})
        return _NOT_XML.sub(" ", image.getvalue())

    def html(self) -> str:
        title = escape(self.title)
        data = base64.b64encode(self.svg().encode(errors="replace")).decode()
        return f'<h2>{title}</h2>\n<img alt="{title}" src="data:image/svg+xml;base64,{data}">'

    @contextmanager
    def _figure(self, settings: dict[Any, Any]) -> Iterator["Figure"]:
        from matplotlib import rc_context

        with off_screen():
            figure = np.ravel(self.draw())[0].figure
        with rc_context(settings):
            yield figure
