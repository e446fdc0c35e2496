"""Every limit on a research plan."""

PLAN_STEPS = 100
STEP_ID = 1_000_000
QUESTION_CHARACTERS = 10_000
GOAL_CHARACTERS = 4_000
WRITTEN_CHARACTERS = 500_000  # Findings or a report written by a person.
