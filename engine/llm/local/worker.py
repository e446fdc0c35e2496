"""The process that runs one local model. Started as a script, with the model's folder as its argument.

Each line in is a JSON request, or `null` to stop the current one. Each line out is a JSON object with one of the keys
`ready`, `text`, `done` or `error`. The process ends when its input closes, so it never outlives the server.
"""

import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

# CPUs compute fastest in 32 bits, but that doubles the memory of 16-bit weights.
LARGEST_WIDENED_BYTES = 2 * 1024**3
CACHED_PROMPTS = 4

Order = tuple[dict[str, Any], threading.Event]


def listen(orders: queue.SimpleQueue[Order]) -> None:
    stop = threading.Event()
    try:
        for line in sys.stdin.buffer:
            if request := json.loads(line):
                stop = threading.Event()
                orders.put((request, stop))
            else:
                stop.set()
    finally:
        os._exit(0)


def load(folder: str) -> Any:
    import mistralrs

    size = sum(path.stat().st_size for path in Path(folder).glob("*.safetensors"))
    dtype = mistralrs.ModelDType.F32 if size <= LARGEST_WIDENED_BYTES else mistralrs.ModelDType.Auto
    which: Any = mistralrs.Which.Plain(model_id=folder, dtype=dtype)
    return mistralrs.Runner(which, token_source="none", prefix_cache_n=CACHED_PROMPTS)


def generate(runner: Any, request: dict[str, Any], stop: threading.Event, send: Callable[..., None]) -> None:
    import mistralrs

    finish = usage = None
    if "logit_bias" in request:  # JSON keys are strings.
        request["logit_bias"] = {int(token): bias for token, bias in request["logit_bias"].items()}
    # Dropping the stream is what stops mistralrs.
    for chunk in runner.send_chat_completion_request(
        mistralrs.ChatCompletionRequest(model="default", stream=True, **request)
    ):
        if stop.is_set():
            break
        choice = chunk.choices[0]
        finish, usage = choice.finish_reason, chunk.usage
        send(text=choice.delta.content or "", reasoning=choice.delta.reasoning_content or "")
    send(done=finish, usage=usage and [usage.prompt_tokens, usage.completion_tokens])


def main(folder: str) -> None:
    # Whatever the library prints must not mix with our lines.
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(**event: Any) -> None:
        print(json.dumps(event), file=out, flush=True)

    orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
    threading.Thread(target=listen, args=[orders], daemon=True).start()
    # A Rust panic is a BaseException.
    try:
        runner = load(folder)
    except BaseException as error:
        send(error=str(error))
        os._exit(1)
    send(ready=True)
    while True:
        try:
            generate(runner, *orders.get(), send)
        except BaseException as error:
            send(error=str(error))


if __name__ == "__main__":
    main(sys.argv[1])
