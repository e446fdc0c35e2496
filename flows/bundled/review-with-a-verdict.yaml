name: Review with a verdict
description: A reviewer and an advocate examine a piece of work, and a chair gives a verdict that a program can read.
roles:
  - name: Reviewer
    prompt: You look for what is wrong, missing or risky, and you quote the place. You do not pad a list.
  - name: Advocate
    prompt: You defend the work where a finding is mistaken or small, and you concede a finding that is right.
  - name: Chair
    prompt: You decide on the evidence. Only a finding that would do real harm blocks the work.
steps:
  - order: 1
    speaker: Reviewer
    task_type: review
    instruction: Give your findings on the work in the topic, the worst first, or answer what the chair still asks.
  - order: 2
    speaker: Advocate
    target: Reviewer
    instruction: Concede or rebut each finding, in a sentence or two.
  - order: 3
    speaker: Chair
    task_type: evaluate
    instruction: Give your verdict. If an answer could still change it, ask your question, and say that it is not settled.
    output:
      type: object
      properties:
        findings:
          type: array
          items:
            type: object
            properties:
              finding: {type: string}
              severity: {type: string, enum: [blocking, minor]}
            required: [finding, severity]
            additionalProperties: false
        reason: {type: string}
        verdict: {type: string, enum: [approve, request_changes, reject]}
        settled: {type: boolean, description: Whether the verdict is final.}
      required: [findings, reason, verdict, settled]
      additionalProperties: false
    logic_config:
      next_step_order: 1
      max_loops: 2
      exit_condition: {type: field, field: settled, equals: true}
