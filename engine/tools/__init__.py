"""What a model may act with. Nothing here imports Django."""
