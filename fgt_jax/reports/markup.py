"""HTML in which every value is text, unless this module made it."""

from collections.abc import Iterator
from html import escape
from string.templatelib import Template


class Html(str):
    """A notebook shows it as a page."""

    def _repr_html_(self) -> str:
        return str(self)


def html(template: Template) -> Html:
    """A list, or a generator, is its items end to end.

    >>> html(t"<p>{'<b>'} {0.5:.0%} {[html(t'<br>')] * 2}</p>")
    '<p>&lt;b&gt; 50% <br><br></p>'
    """
    parts = (each if isinstance(each, str) else _render(each.value, each.format_spec) for each in template)
    return Html("".join(parts))


def _render(value: object, spec: str) -> str:
    if isinstance(value, list | Iterator):
        return "".join(_render(each, spec) for each in value)
    return value if isinstance(value, Html) else escape(format(value, spec))
