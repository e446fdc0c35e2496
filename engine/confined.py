"""The inside of a process that `engine.slow.apart` starts. It imports no Django, so that it starts quickly."""

import contextlib
import gc
import os
import pickle
import sys


def limit_this_process(memory: int, seconds: float) -> None:
    gc.set_threshold(100_000)  # At the usual 700, a third of reading a large sheet goes to collecting no garbage.
    # Windows has no such limits and macOS refuses the one on memory. The parent's timeout holds everywhere.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Ends a process whose server was killed. OCR computes on two threads.
        resource.setrlimit(resource.RLIMIT_CPU, (2 * int(seconds) + 5,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (memory,) * 2)


def _main(memory: str, seconds: str) -> None:
    limit_this_process(int(memory), float(seconds))
    if hasattr(os, "nice"):
        os.nice(5)
    answer = pickle.load(sys.stdin.buffer)()
    sys.stdout.buffer.write(answer if isinstance(answer, bytes) else answer.encode(errors="surrogatepass"))


if __name__ == "__main__":
    _main(*sys.argv[1:])
