from engine.text.diff import hunks

LONG = [f"line {number}" for number in range(1, 4002)]


def test_line_endings_are_no_difference():
    assert hunks("a\r\nb", "a\nb") == hunks("\r\n".join(LONG), "\n".join(LONG)) == []


def test_a_long_text_differs_from_its_first_change_to_its_last(monkeypatch):
    monkeypatch.setattr("engine.text.diff.MAX_LINE_PAIRS", 10)
    changed = [*LONG[:9], "ten", LONG[10], "twelve", "more", *LONG[12:]]
    assert hunks("\n".join(LONG), "\n".join(changed), context=1) == [
        *("@@ -9,5 +9,6 @@", " line 9"),
        *("-line 10", "-line 11", "-line 12"),
        *("+ten", "+line 11", "+twelve", "+more", " line 13"),
    ]
