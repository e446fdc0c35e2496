import random
import string


def make_replies(count):
    """Different 1 KB texts of made-up words, which compress about as well as prose."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.sample(string.ascii_lowercase, rng.randrange(3, 10))) for _ in range(2000)]
    return [" ".join(rng.sample(vocabulary, 260))[:1023] + "." for _ in range(count)]
