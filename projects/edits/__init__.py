"""Turns a model's reply into changed files, all or nothing. Forgiving about form, strict about meaning.

`reply.read_reply` finds the operations, `apply.apply_operations` carries them out, and `removals.unasked_losses`
says what a person must agree to. Imports no Django.
"""
