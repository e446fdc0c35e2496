"""What the readers keep of real files, beside other programs, and a server's memory for a large CSV. Linux only.

python -m tests.benchmarks.documents.readers [--pandoc PROGRAM] [--csv] [FOLDER…]
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from knowledge.readers.document import Unreadable
from knowledge.readers.extract import SUFFIXES
from tests.benchmarks.rig import NO_MODEL, status_of
from tests.knowledge.readers.reading import read
from tests.support.deployment import Deployment


def terms(text):
    """Words of three letters or more, and runs of digits. An exponent is a run of its own."""
    plain = unicodedata.normalize("NFKC", re.sub("[⁰¹²³⁴-⁹₀-₉]+", r" \g<0> ", text))
    return Counter(re.findall(r"[^\W\d_]{3,}|\d+", plain))


def compare(folders, pandoc):
    totals = defaultdict(Counter)
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in SUFFIXES[:-1]):
        total, started = totals[path.suffix], time.process_time()
        try:
            document = read(path.read_bytes(), path.name)
        except Unreadable as error:
            total[f"refused ({str(error).partition('”. ')[2][:16]})"] += 1
            continue
        total.update(read=1, pages=len(document.page_starts), milliseconds=int(1000 * (time.process_time() - started)))
        if path.suffix == ".pdf":
            command = ["pdftotext", path, "-"]
        elif path.suffix in (".docx", ".odt", ".epub"):
            command = [pandoc, "--sandbox", "--to=plain", "--wrap=none", "--columns=9999", path]
        else:
            continue
        theirs = terms(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
        total.update({"their terms": theirs.total(), "not ours": (theirs - terms(document.text)).total()})
    for suffix, total in totals.items():
        print(suffix, ", ".join(f"{name}: {count:,}" for name, count in total.items()))


def large_csv():
    row = '{0},Köln,"The river rose by {0} mm in the night, and the town coped as well as any town could have, {1}"\n'
    table = ("id,c,n\n" + "".join(row.format(n, "or better " * 8) for n in range(318_000))).encode()
    with tempfile.TemporaryDirectory() as home:
        server = Deployment(home, "", NO_MODEL, DJANGO_SETTINGS_MODULE="config.settings", LOOPWRIGHT_EMBEDDINGS="off")
        server.token = server.new_token("benchmark")
        try:
            api = server.start().api()
            batch = api.post("/api/batches", {"name": "Large"})
            idle = status_of(server.processes[0], "VmHWM") // 1024
            source = api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("a.csv", table)}, timeout=280)
            peak = status_of(server.processes[0], "VmHWM") // 1024
        finally:
            server.stop()
    print(f"A CSV of {len(table) / 1e6:.0f} MB, {source['characters']:,} characters: from {idle} to {peak} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--pandoc", default="pandoc")
    parser.add_argument("--csv", action="store_true")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    compare(options.folders, options.pandoc)
    if options.csv:
        large_csv()
