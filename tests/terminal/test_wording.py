import pytest

from loopwright.terminal.amounts import amounts


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((1, 411, None), "1 call, 411 tokens"),
        ((2, 975, 0.0031), "2 calls, 975 tokens, $0.0031"),
        ((2, 975, 0), "2 calls, 975 tokens, $0.00"),
        ((1200, 9_000_000, 1234.5), "1,200 calls, 9,000,000 tokens, $1,234.50"),
    ],
)
def test_a_small_cost_is_not_shown_as_free(given, words):
    assert amounts(*given) == words


def test_it_is_said_once_that_no_file_was_changed(command, model, shop):
    model.reply("It is a shop already.", "Nothing is needed.")
    done = command("change", "Call it a shop", status=3)
    assert done.err.count("No file was changed") == 1 and "Nothing is needed." in done.err
