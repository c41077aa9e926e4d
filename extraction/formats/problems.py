"""What a reader says about a file, beside the documents that it gives."""

from dataclasses import dataclass

from extraction.errors import InputError


@dataclass(frozen=True, slots=True)
class FileProblem:
    """A part of a file that was left out or, where `refused` is false, something to know about it."""

    source: str
    line: int | None
    message: str
    refused: bool = True
    skipped: bool = False  # A whole file gave nothing. That fails no command, but an import counts it.

    def __str__(self) -> str:
        return f"{self.source}{f', line {self.line}' if self.line else ''}: {self.message}"


class UnusableFile(InputError):
    """Nothing more can be read from a file. In a folder or zip, its neighbours are still read."""

    def __init__(self, source: str, message: str, line: int | None = None) -> None:
        super().__init__(source, message, line)
        self.problem = FileProblem(source, line, message)

    def __str__(self) -> str:
        return str(self.problem)
