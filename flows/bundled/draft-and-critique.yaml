name: Draft and critique
description: A writer revises until the critic accepts the draft, for at most three passes.
roles:
  - name: Writer
    prompt: You write plainly and concretely, for a reader who is short of time. You cut whatever does no work.
  - name: Critic
    prompt: >-
      You are a demanding editor. You find the weakest point, quote it, and say how to fix it. You accept a draft
      once more changes would not help its reader.
steps:
  - order: 1
    speaker: Writer
    instruction: Write the piece that the topic asks for, or revise your draft to meet the critique. Give the whole text.
    context_scope: last_round
  - order: 2
    speaker: Critic
    target: Writer
    task_type: review
    instruction: Name at most three things to fix, the most important first, or accept the draft.
    context_scope: last_round
    logic_config:
      next_step_order: 1
      max_loops: 3
      exit_condition: {type: llm_accept_flag}
  - order: 3
    speaker: Writer
    task_type: conclude
    instruction: Give the final text, with any last fixes made, and nothing else.
    context_scope: last_round
