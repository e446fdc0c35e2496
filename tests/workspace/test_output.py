import json
from urllib.parse import quote

import pytest

from loopwright.workspace.output import KEPT_HEAD, KEPT_TAIL, Output

SECRET = "QÜJ7KX2WZ9VY4PMH6R"


def shown(text, secret=SECRET, **named):
    output, data = Output([secret]), text.encode()
    for start in range(0, len(data), 4001):
        output.add(data[start : start + 4001])
    return output.text(**named)


def test_no_part_of_a_secret_is_left_wherever_the_output_is_cut():
    for inside in range(len(SECRET.encode()) + 1):
        text = "-" * (KEPT_HEAD - inside) + SECRET + "-" * 100 + SECRET + "-" * (KEPT_TAIL - inside)
        kept = shown(text).replace("[secret]", "").split("\n")
        assert set(kept[0] + kept[2]) == {"-"} and "bytes left out" in kept[1]
    for size in range(1, len(SECRET)):
        assert shown(f"key {SECRET[:size]}", stopped=True) == "key [secret]"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"assert '{SECRET[:12]}...{SECRET[-4:]}' == 1", "assert '[secret]...[secret]' == 1"),
        (f"{SECRET[:9]}\n{SECRET[9:]}", "[secret]\n[secret]"),
        (f"{SECRET[:4]}\x1b[31m{SECRET[4:]}\x1b[0m", "[secret]"),
        (f"{json.dumps(SECRET)} {quote(SECRET)}", '"[secret]" [secret]'),
        ("Q is 7...", "Q is 7..."),
    ],
)
def test_a_secret_is_masked_as_test_runners_print_it(text, masked):
    assert shown(text) == masked


def test_the_password_of_a_url_is_masked_alone_and_a_flag_is_not():
    assert shown("password 'p@ss' is wrong", "postgres://shop:p%40ss@db/shop") == "password '[secret]' is wrong"
    assert shown("1 failed", "1") == "1 failed"
