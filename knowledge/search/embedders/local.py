"""An ONNX embedding model on this machine's CPU. Slow to import."""

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine import optional
from engine.llm.errors import GiveUp
from engine.text.search import may_be_english
from knowledge.search.embedders import unit

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
POOLING = "1_Pooling/config.json"
MOST_TOKENS = 512

_models: dict[str, "_Model"] = {}
_loading = threading.Lock()


def embed_locally(name: str, texts: Sequence[str], *, english_only: bool) -> np.ndarray:
    if not optional.is_installed("onnxruntime"):
        raise GiveUp(optional.lacking("onnxruntime"))
    try:
        with _loading:
            if name not in _models:
                _models[name] = _Model(_finder(name))
        model = _models[name]
        vectors = np.zeros((len(texts), model.size), np.float32)
        # One at a time: nothing is padded, and a quantized model's answer does not depend on a text's neighbours.
        for row, text in enumerate(texts):
            if not english_only or may_be_english(text):
                vectors[row] = model.embed(text)
    except Exception as error:  # onnxruntime, tokenizers and the hub's client share no narrower class.
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise GiveUp(
            f"Cannot use the embedding model {name}: {cause}. Mend that, or set LOOPWRIGHT_EMBEDDINGS to another."
        ) from error
    return unit(vectors)


class _Model:
    def __init__(self, find: Callable[[str], str | None]) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = find("tokenizer.json")
        if not tokenizer or not (weights := next(filter(None, map(find, WEIGHTS)), None)):
            raise LookupError("it lacks tokenizer.json or onnx/model.onnx")
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(MOST_TOKENS)
        pooling = find(POOLING)
        self._takes_first = bool(pooling and json.loads(Path(pooling).read_bytes()).get("pooling_mode_cls_token"))

        options = onnxruntime.SessionOptions()
        # One core, so that the server keeps the others.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.size = len(self.embed("a"))

    def embed(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[output]] = self._session.run([self._output], {i.name: inputs[i.name] for i in self._session.get_inputs()})
        return output if output.ndim == 1 else output[0] if self._takes_first else output.mean(axis=0)


def _finder(name: str) -> Callable[[str], str | None]:
    """Gives the path of one of the model's files, or None if it has no such file."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return lambda file: str(folder / file) if (folder / file).is_file() else None
    if folder.is_absolute() or name.startswith((".", "~")):
        raise LookupError("there is no such folder")
    return lambda file: _from_hub(name, file)


def _from_hub(repository: str, file: str) -> str | None:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache, utils

    # The cache also remembers which files a model lacks, so a model that was loaded once needs no network.
    if (cached := try_to_load_from_cache(repository, file)) is not None:
        return cached if isinstance(cached, str) else None
    utils.logging.set_verbosity_error()
    try:
        with utils.disable_progress_bars():
            return hf_hub_download(repository, file)
    except errors.LocalEntryNotFoundError:
        if file == POOLING:
            return None
        raise LookupError("it is not downloaded yet, and the Hugging Face hub cannot be reached") from None
    except errors.EntryNotFoundError:
        return None
