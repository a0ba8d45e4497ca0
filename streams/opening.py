"""Turn whatever a user names as SOURCE into a source of tokens."""

from pathlib import Path

import pandas as pd

from vowelstream.streams.corpus.source import Corpus
from vowelstream.streams.language.files import built_in_languages, load_language
from vowelstream.streams.language.model import Language
from vowelstream.streams.language.source import LanguageSource
from vowelstream.streams.options import SourceOptions
from vowelstream.streams.origin import Upload, read_file
from vowelstream.streams.source import Source

__all__ = ["SourceOptions", "Upload", "built_in_languages", "open_source"]

_DEFAULTS = SourceOptions()


def open_source(
    source: str | Path | Upload | pd.DataFrame | Language, options: SourceOptions = _DEFAULTS
) -> Source:
    """Open a language or a corpus."""
    import io

    if isinstance(source, Language):
        return LanguageSource(source, options)
    if isinstance(source, pd.DataFrame):
        return Corpus("table", source, options)
    if isinstance(source, str) and source.lower() in built_in_languages():
        return LanguageSource(load_language(source), options)
    file = source if isinstance(source, Upload) else read_file(Path(source))
    if file.name.lower().endswith(".toml"):
        return LanguageSource(load_language(file), options)
    return Corpus(file.name, pd.read_csv(io.BytesIO(file.data)), options)
