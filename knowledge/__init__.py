"""Batches of sources, and how they are read, searched and cited. Any kind of work may use them."""

import os

# onnxruntime, which runs the embedder and OCR, otherwise reports its use to Microsoft. It reads this as it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
