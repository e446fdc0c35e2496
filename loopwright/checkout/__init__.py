"""The folder that `change` and `ask` work in. It keeps no state: the server knows its project by a key."""
