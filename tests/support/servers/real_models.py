"""A real `llama-server` and a real Ollama on loopback, and the starter model in their format."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import gguf
import httpx
import numpy as np
from huggingface_hub import snapshot_download

from tests.support.servers.services import Service, program

# SmolLM2's own template has no tools. llama.cpp works out from this one how a call is written.
JINJA_TEMPLATE = """\
{%- if tools %}{{ '<|im_start|>system\\nYou can call these functions:\\n' }}
{%- for tool in tools %}{{ tool.function | tojson }}{{ '\\n' }}{% endfor %}
{{- 'To call one, write <tool_call>{"name": NAME, "arguments": ARGUMENTS}</tool_call><|im_end|>\\n' }}
{%- endif %}
{%- for message in messages %}
{{- '<|im_start|>' + ('user' if message.role == 'tool' else message.role) + '\\n' }}
{{- 'The function returned: ' if message.role == 'tool' else '' }}
{%- if message.content is string %}{{ message.content }}
{%- else %}{% for part in message.content or [] %}{{ part.text }}{% endfor %}{% endif %}
{%- for call in message.tool_calls or [] %}
{{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' }}{{ call.function.arguments | tojson }}
{{- '}</tool_call>' }}
{%- endfor %}{{ '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"""

GO_TEMPLATE = """\
{{ if .Tools }}<|im_start|>system
You can call these functions:
{{ range .Tools }}{{ .Function }}
{{ end }}To call one, write <tool_call>{"name": NAME, "arguments": ARGUMENTS}</tool_call><|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user
The function returned: {{ else }}{{ .Role }}
{{ end }}{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
CONTEXT = 512


def tensors(path):
    """From a safetensors file of bfloat16, which is the top half of a float32."""
    data = np.memmap(path, mode="r")
    [size] = struct.unpack("<Q", data[:8])
    for name, about in json.loads(bytes(data[8 : 8 + size])).items():
        if "shape" in about:
            start, end = (8 + size + offset for offset in about["data_offsets"])
            yield name, (data[start:end].view("<u2").astype("<u4") << 16).view("<f4").reshape(about["shape"])


def convert(target, hub_id="HuggingFaceTB/SmolLM2-135M-Instruct"):
    source = Path(snapshot_download(hub_id, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]))
    config, tokenizer = (json.loads((source / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    file = gguf.GGUFWriter(target, "llama")
    for add, key in [
        (file.add_block_count, "num_hidden_layers"),
        (file.add_context_length, "max_position_embeddings"),
        (file.add_embedding_length, "hidden_size"),
        (file.add_feed_forward_length, "intermediate_size"),
        (file.add_head_count, "num_attention_heads"),
        (file.add_head_count_kv, "num_key_value_heads"),
        (file.add_layer_norm_rms_eps, "rms_norm_eps"),
        (file.add_rope_freq_base, "rope_theta"),
        (file.add_bos_token_id, "bos_token_id"),
        (file.add_eos_token_id, "eos_token_id"),
    ]:
        add(config[key])
    ids, controls = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(sorted(ids, key=ids.get))
    file.add_token_types([gguf.TokenType["CONTROL" if n in controls else "NORMAL"] for n in range(len(ids))])
    file.add_token_merges(tokenizer["model"]["merges"])
    file.add_add_bos_token(False)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    # llama.cpp rotates neighbouring rows of a head, and transformers rows that are half a head apart.
    paired = np.arange(head).reshape(2, -1).T.ravel()
    for name, values in tensors(source / "model.safetensors"):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = values.reshape(-1, head, values.shape[1])[:, paired].reshape(values.shape)
        file.add_tensor(names.get_name(name, [".weight"]), values.astype("f2" if values.ndim > 1 else "f4"))
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
    return target


class ModelService(Service):
    """It serves the model as `smol`."""

    CRASH = signal.SIGTERM

    def answers(self):
        try:
            return httpx.get(f"{self.url}/v1/models").is_success
        except httpx.TransportError:
            return False

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


class LlamaServer(ModelService):
    def __init__(self, weights, *options):
        server = program("llama-server")
        super().__init__()
        self.command = [server, "--model", weights, "--alias", "smol", "--host", "127.0.0.1", "--port", str(self.port)]
        self.command += ["--jinja", "--chat-template", JINJA_TEMPLATE, "--ctx-size", str(CONTEXT), "--parallel", "1"]
        self.command += ["--threads", "1", "--temp", "0", *options]


class Ollama(ModelService):
    def __init__(self, weights):
        self.ollama, self.weights = program("ollama"), weights
        super().__init__()
        settings = [f"HOME={self.folder}", f"OLLAMA_HOST={self.url}", "OLLAMA_NO_CLOUD=1"]
        self.command = ["env", "-i", *settings, self.ollama, "serve"]

    def start(self):
        super().start()
        recipe = f'FROM {self.weights}\nTEMPLATE """{GO_TEMPLATE}"""\nPARAMETER num_thread 1\n'
        (self.folder / "Modelfile").write_text(recipe)
        variables = os.environ | {"HOME": str(self.folder), "OLLAMA_HOST": self.url}
        subprocess.run([self.ollama, "create", "smol"], cwd=self.folder, env=variables, check=True, capture_output=True)
        return self
