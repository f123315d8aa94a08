"""The `encoder` model, and the `distilled` one that it teaches. The bundled typer starts from that too."""

from pathlib import Path
from typing import NamedTuple

from benchmarks import measuring

_TAUGHT_WORDS = 2_200_000


class Taught(NamedTuple):
    teacher_cost: measuring.Cost
    labels: Path
    student: Path


def teach(data: Path, scratch: Path) -> Taught:
    train, dev, test = (measuring.fewnerd(data, name) for name in ("train", "dev", "test"))
    teacher, student = scratch / "encoder", scratch / "distilled"
    texts, labels = scratch / "unlabelled.jsonl", scratch / "taught.jsonl"
    cost = measuring.run_once(
        teacher, measuring.fgt("train", f"--train={train}", f"--model={teacher}", "--config=encoder")
    )
    articles = data / "wikipedia" / "articles.jsonl.xz"
    measuring.run_once(texts, measuring.peer(articles, train, texts, _TAUGHT_WORDS, module="unlabelled"))
    flags = f"--teacher={teacher}", f"--unlabelled={texts}", f"--exclude={dev},{test}", f"--labelled={labels}"
    own = f"--train={train}", f"--model={student}", "--config=distilled"
    measuring.run_once(student, measuring.fgt("distill", *flags, *own))
    return Taught(cost, labels, student)
