"""Tables as plain text."""

from collections.abc import Iterator


def align_columns(rows: list[list[str]], text_column_count: int) -> Iterator[str]:
    """Yield `rows` as lines, with the columns after the first `text_column_count` aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if index < text_column_count else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(cells).rstrip()
