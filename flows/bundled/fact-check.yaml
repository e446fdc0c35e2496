name: Fact check
description: Checks each claim of a text against your documents, with quotes. Its model must be able to call tools.
roles:
  - name: Reader
    prompt: >-
      You find the statements in a text that could be true or false: figures, dates, names, quotations and causes. You
      leave out opinions.
  - name: Checker
    prompt: >-
      You check claims against the documents, and against nothing that you remember. You search for each claim, and
      again in other words before you call it unsupported. A figure is right only if it is the same figure.
    tools: [search]
    documents: false
  - name: Auditor
    prompt: You check a fact checker. You compare each verdict with the sentences that it cites.
steps:
  - order: 1
    speaker: Reader
    instruction: >-
      The text to check is the topic itself, unless the topic names a part of the documents to check. List that text's
      claims, the weightiest first and at most twelve, each as one sentence that stands on its own. Judge none yet.
  - order: 2
    speaker: Checker
    instruction: >-
      Check each claim, or those that the auditor has just questioned. Say whether the documents support it, contradict
      it or do not say, and cite the sentences that decide it.
  - order: 3
    speaker: Auditor
    target: Checker
    instruction: Name each claim that was skipped, or whose verdict does not follow from what it cites.
    output:
      type: object
      properties:
        problems: {type: array, items: {type: string}}
        sound: {type: boolean, description: Whether every claim has a verdict that follows from its evidence.}
      required: [problems, sound]
      additionalProperties: false
    logic_config:
      next_step_order: 2
      max_loops: 3
      exit_condition: {type: field, field: sound, equals: true}
  - order: 4
    speaker: Checker
    task_type: conclude
    instruction: Give the final verdict on every claim. Keep the citation marks in the evidence.
    output:
      type: object
      properties:
        claims:
          type: array
          items:
            type: object
            properties:
              claim: {type: string}
              evidence: {type: string, description: "What the documents say, with citations."}
              verdict: {type: string, enum: [supported, contradicted, not_found]}
            required: [claim, evidence, verdict]
            additionalProperties: false
        summary: {type: string}
      required: [claims, summary]
      additionalProperties: false
