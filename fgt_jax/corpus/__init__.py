"""Text and mentions: the record, its readers and writers, and its columnar form."""

from fgt_jax.corpus.columnar import Corpus
from fgt_jax.corpus.reading import Data, read
from fgt_jax.corpus.records import Record, in_batches

__all__ = ["Corpus", "Data", "Record", "in_batches", "read"]
