"""Reads in the test's own process, which is many times quicker than starting one for each file."""

from unittest.mock import patch

from knowledge.readers import extract, parser


def read(data, name="file", **options):
    def here(reader, data, user):
        return parser.read(reader, data, 60, can_ocr=False)

    with patch.object(extract, "read_isolated", here):
        return extract.extract(data.encode() if isinstance(data, str) else data, name, **options)


def headings(document):
    """Each section's level and heading, and the text that it begins with."""
    return [(level, name, document.text[start:].partition("\n")[0]) for start, name, level in document.sections]
