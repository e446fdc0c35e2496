from engine.prompts import Flexible, Shared, render_prompt


def asked(room=1000, **context):
    return render_prompt("toy/part", {"name": "A"} | context, room).messages()[-1].content


def test_a_template_rendered_again_shows_each_calls_own_values():
    assert asked(goal=Shared("Tea"), notes=Shared("Hot")) == "Part A: Tea\nNotes: Hot"
    assert asked(goal=Shared("Cake"), notes=Shared("Cold")) == "Part A: Cake\nNotes: Cold"
    assert asked(goal=Shared("Cake"), notes=Shared("")) == "Part A: Cake"
    assert asked(goal=Shared("Cake"), notes=Shared("Cold"), name="B") == "Part B: Cake\nNotes: Cold"


def test_values_that_only_compare_equal_are_printed_as_themselves():
    assert [asked(goal=goal) for goal in (True, 1, 1.0)] == ["Part A: True", "Part A: 1", "Part A: 1.0"]


def test_a_template_rendered_again_is_fitted_to_its_own_room():
    notes = Flexible("word " * 200, "the notes")
    assert asked(goal="Tea", notes=notes) == f"Part A: Tea\nNotes: {notes.text}"
    assert asked(100, goal="Tea", notes=notes).endswith("[…]")


def test_a_template_may_read_a_references_attributes():
    def shown(notes):
        return render_prompt("toy/inside", {"notes": notes}, 1000).messages()[-1].content

    assert shown(Flexible("Hot", "my notes")) == "my notes: Hot"
    assert shown(Flexible("Cold", "the log", keep="end")) == "The end of the log: Cold"
