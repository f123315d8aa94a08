"""Coverage-guided fuzzing of one parser: anything but records or an FgtError is a failure.

pip install atheris
python tests/fuzz.py conll -max_total_time=600
"""

import contextlib
import io
import logging
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fgt_jax"]):
    from fgt_jax import FgtError, Taxonomy, TypeMap, check, convert, read

INPUTS = Path(__file__).parent / "corpus" / "inputs"
SEEDS = {
    "conll": ("*.conll", "*.bio", "*.iob2", "*.txt"),
    "json": ("*.json", "*.jsonl"),
    "table": ("*.csv",),
    "nfgec": ("*.tsv",),
    "types": (),
}
WRITTEN = {
    "conll": ['a,B-x\n",",O\n,\n'],
    "table": [
        "sentence_id,word,tag\n1,a,B-x\n1,b,O\n",
        "tokens\tner_tags\n['a' '\"']\t['O', 'B-x']\n",
        "text,spans\na,\"[(0, 1, 'x')]\"\n",
        "record,text,start,end,mention,labels,scores\n1,'=a,0,2,'=a,x|y,1|0\n",
    ],
    "types": ["a\n  b\n\t/c/d\n", "a\t/b\n/c,/c/d /e\n", '{"a": ["b"]}'],
}
OPTIONS = [
    {},
    {},
    {"offsets": "characters"},
    {"offsets": "tokens"},
    {"offsets": "utf16"},
    {"tag_column": "3"},
    {"tag_names": ["O", "B-x"], "type_map": "coarse"},
]


def attempt(kind, path, data):
    path.write_bytes(data)
    if kind == "types":
        jobs = [lambda: Taxonomy.from_file(path, "-").paths, lambda: TypeMap(path)(["a", "/c/d"])]
    else:
        # The length picks the options, so that the sample files serve as they are.
        options = OPTIONS[len(data) % len(OPTIONS)] | {"format": kind if len(data) % 2 else None}
        source, to = (
            read(path, skip_faulty=True, **options),
            ("jsonl", "conll", "csv", "parquet", "jsonl")[len(data) % 5],
        )
        jobs = [lambda: check(source), lambda: convert(source, io.BytesIO(), to=to)]
    for job in jobs:
        with contextlib.suppress(FgtError):
            job()


if __name__ == "__main__":
    logging.disable()
    kind = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        seeds = Path(scratch, "seeds")
        seeds.mkdir()
        for sample in (path for pattern in SEEDS[kind] for path in INPUTS.glob(f"*/{pattern}")):
            shutil.copy(sample, seeds)
        for number, text in enumerate(WRITTEN.get(kind, ())):
            (seeds / str(number)).write_text(text)
        flags = [sys.argv[0], "-timeout=10", *sys.argv[2:], str(seeds)]
        atheris.Setup(flags, lambda data: attempt(kind, Path(scratch, "input"), data))
        atheris.Fuzz()
