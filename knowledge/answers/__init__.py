"""Questions about a run. A child that only reads answers each, so the run's status and gate never move."""

from knowledge.answers.actions import answers_of, ask
from knowledge.answers.subjects import Material, Subject, register_subject

__all__ = ["Material", "Subject", "answers_of", "ask", "register_subject"]
