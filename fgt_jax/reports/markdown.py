"""Markdown tables, and pages whose measured parts a script rewrites."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fgt_jax.errors import FgtError
from fgt_jax.files import read_text, write_whole


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def literal(text: str) -> str:
    """Text from a user's data, such as a type's name, that must show as it is."""
    return re.sub(r"[\\`*\[\]<>|&!~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def machine() -> str:
    details = Path("/proc/cpuinfo")
    processor = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    name = processor[1] if processor else platform.machine()
    cores = os.process_cpu_count()
    return f"{name}, {cores} core{'s' * (cores != 1)}, Python {platform.python_version()}"


def replace_section(page: Path, section: str, text: str) -> None:
    """Replace what stands between `<!-- section -->` and `<!-- /section -->`."""
    parts = re.split(rf"<!-- /?{section} -->\n", read_text(page))
    if len(parts) != 3:
        raise FgtError(
            f"{page}: no place for the results. Add the lines <!-- {section} --> and <!-- /{section} -->."
        )
    with write_whole(page) as file:
        file.write(f"{parts[0]}<!-- {section} -->\n{text}<!-- /{section} -->\n{parts[2]}".encode())
