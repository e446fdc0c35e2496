"""The agents: who they are, what each is shown, and what their calls should cost."""
