"""What every figure shares: its style, its class and the labels of users' names."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from run_NB import escape_control_characters

# A figure is unreadable beyond these limits.
MAX_NAMES = 40  # along one axis
MAX_LABEL_LENGTH = 30
MAX_CLASSES = 10  # as many as matplotlib has colours

BLUE, RED = "C0", "C3"  # C0 to C9 are matplotlib's colours.
INCHES_PER_NAME = 0.3


@contextmanager
def use_default_style() -> Iterator[None]:
    """matplotlib's defaults, except that names stay text, $ and all."""
    with matplotlib.style.context(["default", {"text.parse_math": False, "savefig.dpi": 110}]):
        yield


class Figure(matplotlib.figure.Figure):
    """matplotlib reads its settings again when it draws, so drawing needs our style too."""

    @use_default_style()
    def savefig(self, *args: Any, **keywords: Any) -> None:
        super().savefig(*args, **keywords)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", metadata={"Software": None})
        return image.getvalue()


def format_label(name: str) -> str:
    """A user's name as a label."""
    if len(name) > MAX_LABEL_LENGTH:
        name = name[: MAX_LABEL_LENGTH - 1] + "…"
    return escape_control_characters(name)


class VisibleNames(NamedTuple):
    """As many names as fit."""

    names: list[str]
    title_suffix: str  # for the title, if some do not fit

    @property
    def labels(self) -> list[str]:
        return [format_label(name) for name in self.names]


def limit_names(names: Iterable[str], max_count: int) -> VisibleNames:
    names = list(names)
    if len(names) <= max_count:
        return VisibleNames(names, "")
    return VisibleNames(names[:max_count], f" (first {max_count} of {len(names)})")


def make_single_panel(title: str, width: float = 8, height: float = 4.5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title)
    return figure, axes


def add_class_legend(figure: Figure, classes: list[str], title: str) -> None:
    """A legend that gives the classes the colours C0, C1 and so on."""
    visible = limit_names(classes, MAX_CLASSES)
    handles = [Line2D([], [], color=f"C{k}") for k in range(len(visible.names))]
    labels = [f" {label}" for label in visible.labels]  # A legend hides those that start with _.
    title = format_label(title) + visible.title_suffix
    figure.legend(handles, labels, title=title, loc="outside right center")
