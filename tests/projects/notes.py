"""A new project, and the replies that write it."""

import re

PADDING = "    # a long body\n" * 100
TEXTS = {
    "store.py": f"def save(note: str, *, tag: str = '') -> int:\n{PADDING}    return 1\n",
    "style.css": "p { margin: 0 }\n",
    "app.py": "from store import save\n\nsave('a')\n",
    "README.md": "# Notes\n\n```sh\npython app.py\n```\n",
}
DESIGN = {
    "summary": "Keeps notes.",
    "tech_stack": "Python",
    "entities": [{"name": "Note", "fields": ["text: str"]}],
    "files": [
        {"path": "app.py", "purpose": "Starts it.", "depends_on": ["store.py"]},
        {"path": "store.py", "purpose": "Has save().", "depends_on": []},
        {"path": "style.css", "purpose": "Looks.", "depends_on": []},
    ],
}


def asked_for(request):
    found = re.search(r"^Write (\S+)\.( |$)", request.messages[1]["content"], re.MULTILINE)
    return found and found[1]


def script(model, *, design=DESIGN, repair="", **answers):
    def answer(request):
        if path := asked_for(request):
            fenced = TEXTS[path] if path == "README.md" else f"```\n{TEXTS[path]}```"
            return answers.get(path.partition(".")[0], fenced)
        return design if "You design" in request.text else repair

    model.script(answer)


def generate(api, status="completed", **fields):
    run = api.post("/api/generations", {"prompt": "A notes app", **fields}, expect=201)
    return api.settle(run, status) if status else run
