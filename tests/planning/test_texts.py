import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.text.tokens import estimate_tokens
from planning.display.facts import stated
from planning.display.versions import changed_lines
from planning.excerpts import GAP, SEPARATOR, fit_together

texts = st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=10), st.integers(1, 200))


@given(st.lists(texts, max_size=12), st.integers(-10, 2000))
def test_shared_texts_fit_their_budget_and_the_first_are_kept(texts, budget):
    fitted = fit_together(texts, budget)
    kept = [text for text in fitted if text]

    assert sum(estimate_tokens(text) + SEPARATOR for text in kept) <= max(budget, 0)
    assert fitted[: len(kept)] == kept
    assert all(whole.startswith(part.removesuffix(GAP)) for whole, part in zip(texts, fitted, strict=True))
    if sum(estimate_tokens(text) + SEPARATOR for text in texts) <= budget:
        assert fitted == texts


def test_changed_lines_tells_list_marks_from_diff_marks():
    assert changed_lines("- a\n---\n- b", "- a\n\n+ c\n- b") == "+ + c\n- ---"


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ("OKR", "Set okrs first.", True),
        ("Budget: €40,000", "**Budget:**  €40,000.", True),
        ("SWOT", "先做SWOT分析", True),
        ("预算50万元", "Q1预算50万元2个月", True),
        ("RICE", "The price", False),
        ("5%", "From 15% to 2.5%", False),
        ("€40", "€40,000 or €400", False),
        ("50万元", "150万元", False),
    ],
)
def test_a_quote_counts_only_if_the_plan_states_it(quote, text, found):
    assert stated([quote], text) == [quote] * found
