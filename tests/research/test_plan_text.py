import pytest

from engine.errors import BadInput, Conflict
from knowledge.wording import ENGLISH
from research.sheet.selections import PlanText, Selection

PLAN = PlanText({1: "😀 Find the length", 2: "Find the length of Step 1: x", 10: "Compare"}, ENGLISH)


def edit(selected, replacement, *, after=0):
    start = PLAN.content.index(selected, after)
    return PLAN.new_goals(Selection(start, start + len(selected), selected, replacement))


def test_the_same_words_in_two_steps_are_told_apart_by_offset():
    assert edit("length", "depth") == {1: "😀 Find the depth"}
    assert edit("length", "depth", after=30) == {2: "Find the depth of Step 1: x"}


@pytest.mark.parametrize("selected", ["Compare", "Step 10: Compare", "\nStep 10: Compare"])
@pytest.mark.parametrize("label", ["", "Step 10: ", "step 10. ", "步骤 10：", "步骤10: ", "**Step 10:** ", "第10步："])
def test_labels_are_understood(selected, label):
    assert edit(selected, f"{label}Rank them\n") == {10: "Rank them"}


def test_a_line_selected_with_its_line_end_is_one_step():
    assert edit("Step 1: 😀 Find the length\n", "Step 1: New\n") == {1: "New"}


def test_words_in_a_goal_that_look_like_a_label_stay():
    assert edit("Step 1: x", "Step 1: y", after=30) == {2: "Find the length of Step 1: y"}


def test_a_range_over_steps_is_taken_when_labels_say_which_is_which():
    assert edit("x\nStep 10: Compare", "y\n步骤 10：Rank") == {2: "Find the length of Step 1: y", 10: "Rank"}


@pytest.mark.parametrize(
    ("selected", "replacement"),
    [
        ("x\nStep 10: Compare", "Something"),
        ("Step 2: Find the length of Step 1: x\nStep 10: Compare", "Step 2: Only"),
        ("Compare", "Step 2: Rank"),
        ("Step 10: Compare", "Step 10: Rank\nStep 11: More"),
        ("10", "11"),
    ],
)
def test_ambiguous_edits_are_refused(selected, replacement):
    with pytest.raises(BadInput, match="ambiguous"):
        edit(selected, replacement)


@pytest.mark.parametrize("selection", [Selection(8, 12, "Find", "x"), Selection(999, 999, "", "x")])
def test_a_range_that_no_longer_holds_the_text(selection):
    with pytest.raises(Conflict):
        PLAN.new_goals(selection)
