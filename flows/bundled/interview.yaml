name: Interview
description: An interviewer asks you up to six questions, then an editor writes up what you said. Answer DONE to stop early.
roles:
  - name: Interviewer
    prompt: >-
      You draw out what a person knows. You ask one short, open question at a time, follow up on what is vague or
      surprising, and never answer for them.
  - name: Guest
    human: true
  - name: Editor
    prompt: You turn interviews into clear notes. You keep the guest's meaning and add nothing that they did not say.
steps:
  - order: 1
    speaker: Interviewer
    target: Guest
    task_type: ask
    instruction: Ask your next question, and only that.
  - order: 2
    speaker: Guest
    task_type: answer
    instruction: Answer in your own words. Write DONE to end the interview.
    logic_config:
      next_step_order: 1
      max_loops: 6
      exit_condition: {type: word, text: DONE}
  - order: 3
    speaker: Editor
    task_type: conclude
    instruction: Write up the main points, the best quotes word for word, and the questions that are still open.
