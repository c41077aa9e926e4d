"""CANE: a reply format in which a model quotes the text instead of counting offsets."""

from extraction.cane.entities import Entity, ParseOptions, ParseResult, Part
from extraction.cane.parser import loads
from extraction.cane.writer import UnwritableError, dumps

__all__ = ["Entity", "ParseOptions", "ParseResult", "Part", "UnwritableError", "dumps", "loads"]
