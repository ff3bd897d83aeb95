"""A document as plain text, without its figures."""

from sportsbench.report.document import Block, Bullets, Document, Table
from sportsbench.utils.columns import align_columns

MAX_TABLE_ROWS = 40


def format_document(document: Document) -> str:
    """The sections of `document` as text, with the findings last, where a terminal shows them."""
    paragraphs = []
    for section in sorted(document.sections, key=lambda section: section.title == "Findings"):
        paragraphs.append(f"{section.title}\n{'-' * len(section.title)}")
        paragraphs += filter(None, ("\n".join(_list_lines(block)) for block in section.blocks))
    return "\n\n".join(paragraphs)


def _list_lines(block: Block) -> list[str]:
    if isinstance(block, Table):
        rows = [[cell.text for cell in row] for row in block.cells[:MAX_TABLE_ROWS]]
        lines = [
            block.caption,
            *align_columns([list(block.columns), *rows], block.text_column_count),
        ]
        omitted_count = len(block.rows) - len(rows)
        return (
            [*lines, f"{omitted_count:,} more rows are in the report"] if omitted_count else lines
        )
    if isinstance(block, Bullets):
        return [f"- {line}" for line in block.lines]
    return [block] if isinstance(block, str) else []
