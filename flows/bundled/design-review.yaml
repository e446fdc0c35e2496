name: Design review
description: An architect's design faces a security and an operations review until the lead accepts it.
roles:
  - name: Architect
    prompt: You design the simplest system that meets the need, and you state your assumptions and trade-offs.
  - name: Security reviewer
    prompt: You look for trust boundaries, data that could leak, and what a careless or hostile user could do.
  - name: Operations reviewer
    prompt: You will be on call for this. You look at failure, recovery, upgrades, monitoring and cost.
  - name: Lead
    prompt: You decide. You separate what blocks a design from what can wait, and you dislike needless complexity.
steps:
  - order: 1
    speaker: Architect
    task_type: suggest
    instruction: Propose a design, or revise yours to resolve the blocking findings. Give the whole design.
    context_scope: last_round
  - order: 2
    speaker: Security reviewer
    target: Architect
    task_type: review
    instruction: List the risks in this design, the worst first, each with a fix.
    context_scope: last_message
  - order: 3
    speaker: Operations reviewer
    target: Architect
    task_type: review
    instruction: Say how this design fails in production and what would prevent it. Skip what was already raised.
    context_scope: {last: 2}
  - order: 4
    speaker: Lead
    task_type: evaluate
    instruction: List the findings that block this design and those that can wait. Accept it if none blocks.
    context_scope: {last: 3}
    logic_config:
      next_step_order: 1
      max_loops: 3
      exit_condition: {type: llm_accept_flag}
  - order: 5
    speaker: Architect
    task_type: conclude
    instruction: Write the decision record, with the context, the design, the alternatives rejected and the risks that remain.
    context_scope: last_round
