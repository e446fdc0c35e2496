"""A user's notes and earlier plans, as a plan draws on them.

The list is fixed when the plan starts. The text is read again for each prompt, so a correction takes effect at the next
step, and what is deleted is no longer sent.
"""
