"""What a generation does next: `new_project` writes first files, `change` edits and checks, and `answer` answers."""

from projects.workflow.generation import GenerationWorkflow

__all__ = ["GenerationWorkflow"]
