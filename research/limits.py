"""Every limit on research."""

PLAN_STEPS = 100
STEP_ID = 1_000_000
QUESTION_CHARACTERS = 10_000
GOAL_CHARACTERS = 4_000
WRITTEN_CHARACTERS = 500_000  # Findings or a report written by a person.
READING_TOKENS = 24_000  # Of passages in a step's first prompt, however large the model's context is.
READING_TOKENS_BESIDE_A_TABLE = 6_000  # In place of those: the table has read the sources already.
QUESTIONS = 200
COLUMNS = 20  # Of a step that is for each source.
CHOICES = 100
SHOWN_ROWS = 200  # Of its table, in findings and in the report. A query reads them all.
