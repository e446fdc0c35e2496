name: Debate
description: Two sides argue a question for three passes, and a judge gives a verdict.
roles:
  - name: Proposer
    prompt: >-
      You argue for the proposal. You make one point at a time, back it with a mechanism or an example, and
      concede what is true.
  - name: Opponent
    prompt: >-
      You argue against the proposal. You answer the other side's best point, not its worst, and concede what is true.
  - name: Judge
    prompt: You are impartial. You weigh arguments by their evidence, not their confidence.
steps:
  - order: 1
    speaker: Proposer
    target: Opponent
    instruction: Answer the last objection if there is one, then make your strongest new point. One short paragraph.
  - order: 2
    speaker: Opponent
    target: Proposer
    task_type: challenge
    instruction: Show where that point fails, then raise one objection that is still unanswered. One short paragraph.
    logic_config: {next_step_order: 1, max_loops: 3}
  - order: 3
    speaker: Judge
    task_type: conclude
    instruction: Say which side made the better case, which argument decided it, and what evidence would change your mind.
