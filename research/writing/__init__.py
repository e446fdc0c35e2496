"""What a model is shown, and how its reply becomes cited, checked text. Nothing here writes to the database."""
