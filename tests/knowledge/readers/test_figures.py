"""Every number written into a generated document is read back whole, in its sentence or under its column."""

import random

import pytest

from tests.knowledge.readers import samples
from tests.knowledge.readers.reading import read

SEEDS = range(15)


@pytest.mark.parametrize("format", ["html", "pdf", "docx", "pptx", "odt", "epub"])
def test_documents(format):
    for seed in SEEDS:
        report = samples.report(seed)
        document = read(getattr(samples, f"as_{format}")(report), f"report.{format}")
        lines = [line for line in document.text.splitlines() if line]
        assert (document.format, document.warnings) == (format, [])
        assert lines == report.expected_sentences() + report.expected_bars(), seed


def test_xlsx():
    for seed in SEEDS:
        report = samples.report(seed)
        expected = ["Sheet", *report.expected_sentences(), "Sheet1"]
        lines = [line for line in read(samples.as_xlsx(report)).text.splitlines() if line]
        assert lines in (expected + report.expected_records(), expected + report.expected_bars()), seed


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_csv(delimiter):
    for seed in range(60):
        report, chance = samples.report(seed), random.Random(seed)
        table = samples.as_csv(report, delimiter, chance.choice(["\n", "\r\n", "\r", "\r\r\n", "\n\n"]))
        data = table.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        document = read(data, "report.csv")
        assert (document.text.split("\n\n"), document.warnings) == (report.expected_records(), []), seed


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles(format):
    for seed in SEEDS:
        report = samples.report(seed)
        said = [*report.expected_sentences(), *(cell for row in report.rows for cell in row if cell)]
        cues = [f"00:{n:02}:01.000 --> 00:{n:02}:02.000\n{line}\n\n" for n, line in enumerate(said)]
        text = "WEBVTT\n\n" + "".join(cues) if format == "vtt" else "".join(f"{n}\n{c}" for n, c in enumerate(cues, 1))
        assert read(text, f"talk.{format}").text.split("\n\n") == said, seed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text(encoding):
    for seed in SEEDS:
        report = samples.report(seed)
        lines = report.expected_sentences() + report.expected_bars()
        assert read("\r\n".join(lines).encode(encoding), "report.md").text.split("\n") == lines, seed
