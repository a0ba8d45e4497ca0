"""Say what a source holds and how it was read."""

from vowelstream.streams.source import Source


def reading_lines(source: Source) -> list[str]:
    """A few lines on how the source was read."""
    info = source.info
    return [info.name + " (synthetic)" * info.synthetic, *(f"  {step}" for step in info.steps)]
