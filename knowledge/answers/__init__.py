"""Questions about a batch, or about a run. A child that only reads answers those, so the run's status never moves."""

from knowledge.answers.actions import answers_of, ask
from knowledge.answers.subjects import Material, Subject, register_subject

__all__ = ["Material", "Subject", "answers_of", "ask", "register_subject"]
