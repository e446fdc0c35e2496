"""Finds a local model's files: in a folder, in the Hugging Face cache, or by download."""

import json
from contextlib import nullcontext
from pathlib import Path

from engine import optional
from engine.llm.errors import GiveUp
from engine.llm.specs import ModelSpec

_WANTED = ["*.json", "*.safetensors", "*.jinja"]
_UNWANTED = ["*/*", "consolidated*"]  # Copies of the weights in other formats.
_OTHER_MODEL = "set LOOPWRIGHT_MODELS to another model"


def download(model: ModelSpec, progress: bool = False) -> Path:
    """Return the folder of a `local:` model, fetching it first unless it is all there. Blocks."""
    if not optional.is_installed("mistralrs"):
        raise GiveUp(optional.lacking("mistralrs"))
    folder = Path(model.name).expanduser()
    if not folder.is_dir():
        if folder.is_absolute() or model.name.startswith((".", "~")):
            raise GiveUp(f"There is no folder {folder}: correct the path in LOOPWRIGHT_MODELS.")
        folder = _from_hub(model, progress)
    if not _is_whole(folder):
        raise GiveUp(
            f"{model.id} is not a whole model, with config.json, tokenizer.json and safetensors weights: "
            f"{_OTHER_MODEL}. Serve a GGUF file with Ollama or llama.cpp."
        )
    return folder


def _from_hub(model: ModelSpec, progress: bool) -> Path:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model.name, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent) and _has_template(Path(config).parent):
            return Path(config).parent
        return _fetch(model.name, progress)
    except errors.GatedRepoError:
        problem = "it is gated. Accept its terms on the Hugging Face hub and set HF_TOKEN"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        problem = "it is neither a folder nor a model on the Hugging Face hub. Check the name and HF_TOKEN"
    except Exception as error:  # The hub's client lets errors of its HTTP and transfer libraries through.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
            problem = f"{error.strerror}. Set HF_HOME to a writable folder with room"
        elif response is not None:
            problem = f"the Hugging Face hub answered {response.status_code}. Check the name, try again later"
        else:
            problem = "the Hugging Face hub cannot be reached. Connect to the network once (and unset HF_HUB_OFFLINE)"
    raise GiveUp(f"Cannot download {model.id}: {problem}, or {_OTHER_MODEL}.")


def _fetch(repository: str, progress: bool) -> Path:
    """File by file: the thread pool of `snapshot_download` would keep the process from exiting until it is done."""
    from huggingface_hub import hf_hub_download, list_repo_files, utils

    utils.logging.set_verbosity_error()
    wanted = utils.filter_repo_objects(list_repo_files(repository), allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    for name in wanted:
        with nullcontext() if progress and name.endswith(".safetensors") else utils.disable_progress_bars():
            hf_hub_download(repository, name)
    with utils.disable_progress_bars():
        return Path(hf_hub_download(repository, "config.json")).parent


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    index = folder / "model.safetensors.index.json"
    try:
        shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index.exists() else {"model.safetensors"}
    except (ValueError, KeyError):
        return False
    return all((folder / name).is_file() for name in {"config.json", "tokenizer.json", *shards})


def _has_template(folder: Path) -> bool:
    config = folder / "tokenizer_config.json"
    return config.is_file() and (b'"chat_template"' in config.read_bytes() or any(folder.glob("chat_template.*")))
