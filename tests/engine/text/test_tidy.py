import pytest

from engine.text.tidy import one_line, unfence


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("```\n# Plan\n```\n", "# Plan"),
        ("```markdown\n# Plan\n```sh\nls\n```\nEnd\n```", "# Plan\n```sh\nls\n```\nEnd"),
        ("```\nls\n```\nthen\n```\npwd\n```", None),
        ("```python\nx = 1\n```", None),
    ],
)
def test_only_a_fence_around_the_whole_document_is_removed(reply, expected):
    assert unfence(reply) == (expected or reply)


def test_one_line():
    assert one_line(" " * 500 + "a\n b", 3) == "a b"
    assert one_line("a\n bc", 3) == "a …"
