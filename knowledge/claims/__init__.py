"""A written text as claims: cut into sentences, held to their quotes, judged by a model, and mended."""
