"""Write docs/api.md from the docstrings and the flags: python launch/build_reference.py"""

import contextlib
import inspect
import io
from annotationlib import Format
from pathlib import Path
from typing import Any

import fgt_jax
from fgt_jax.cli.main import COMMANDS, main

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
_MEMBERS = {
    "EntityTyper": "load save __call__ predict types type_scores type_probabilities explain nearest_types "
    "class_words",
    "Taxonomy": "from_file including path with_ancestors deepest paths",
}
_OPENING = """# API reference

`launch/build_reference.py` writes this page from the docstrings and the flags. Data is whatever `read` takes.
[The core](core.md) lists the pure functions, and [Training](training.md#configs) the settings.
"""


def reference() -> str:
    parts = [_OPENING, "## Python\n"]
    for name in sorted(set(dir(fgt_jax)) - {"core"}, key=str.lower):
        parts.append(f"### `fgt_jax.{name}`\n\n```text\n{_describe(name, thing := getattr(fgt_jax, name))}")
        parts += [_describe(f".{each}", getattr(thing, each)) for each in _MEMBERS.get(name, "").split()]
        parts[-1] += "```\n"
    parts.append("## Commands\n")
    for name in COMMANDS:
        with contextlib.redirect_stdout(text := io.StringIO()):
            main([name, "--help"])
        lines = [line for line in text.getvalue().splitlines() if not line.startswith("  --config.")]
        parts.append(f"### `fgt {name}`\n\n```text\n{'\n'.join(lines)}\n```\n")
    return "\n".join(parts)


def _describe(name: str, thing: Any) -> str:
    if callable(thing) and thing is not fgt_jax.FgtError:
        given = inspect.signature(thing, annotation_format=Format.STRING).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
        name += str(inspect.Signature(bare))
    return "".join(
        f"{line}\n"
        for line in [name, *(f"    {each}".rstrip() for each in (inspect.getdoc(thing) or "").splitlines())]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
