"""What a generation does next: `new_project` makes a first version, and `change` changes one by prompt."""

from projects.workflow.generation import GenerationWorkflow

__all__ = ["GenerationWorkflow"]
