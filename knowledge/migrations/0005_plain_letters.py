"""Search now takes these letters for plain ones, so the passages that have any are indexed anew. Vectors stay."""

import json
import re
import unicodedata
import zlib
from typing import Any

from django.db import migrations


def index_anew(apps: Any, schema_editor: Any) -> None:
    shards = apps.get_model("knowledge", "Shard").objects
    for pk in list(shards.values_list("id", flat=True)):
        passages = json.loads(zlib.decompress(shards.values_list("passages", flat=True).get(id=pk)))
        texts = [f"{context}\n{text}" for *_, context, text in passages]
        if re.search("[øłđħıæœ]", unicodedata.normalize("NFKD", "".join(texts)).casefold()):
            from engine.text.search import pack  # Slow to import.

            shards.filter(id=pk).update(words=pack(texts))


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0004_query_tables")]

    operations = [migrations.RunPython(index_anew, migrations.RunPython.noop)]
