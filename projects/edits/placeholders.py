"""Spots text that stands in for code the model left out, such as "# ... rest of the code unchanged ..."."""

import re
from collections.abc import Sequence

from engine.text.diff import align
from projects.code.grammars import ROUGHLY_PARSED, Parsed, line_of, parse
from projects.files.paths import is_prose, suffix_of

_ELLIPSIS = r"(?:\.{3,}|…+)"
_THINGS = (
    r"(?:code|file|module|class(?:es)?|methods?|functions?|implementations?|logic|imports?|contents?|lines|body|routes"
    r"|endpoints|handlers|tests|fields|properties|props|definitions|components?|config\w*|settings|styles|rules|markup"
    r"|html|css|jsx|template|script|sections?|document|readme|text|dependencies|members|cases|helpers|services|stuff)"
)
_EARLIER = r"(?:(?:the )?rest of(?: the| your| this)?|remainder of(?: the)?|existing|remaining|previous|original|other)"
_SUBJECT = (
    rf"(?:(?:all|the|your|keep|leave|insert|include) ){{0,3}}{_EARLIER} "
    rf"(?:[\w.()]+ ){{0,2}}{_THINGS}(?: (?:and|&) \w+)?"
)
_STAYS = (
    r"(?:(?:is|are|stays?|remains?|left|kept|all) ){0,2}(?:(?:exactly )?the same|unchanged|unmodified|untouched|intact"
    r"|as (?:before|is|it was|they were|above)|same as before|omitted|not shown|truncated|continues?|follows?"
    r"|(?:goes? )?here|remains?|preserved)(?: here| below| above| as before)?"
)
# Wherever it stands, such a comment says that code is missing.
_CERTAIN = re.compile(
    rf"(?:{_SUBJECT}|(?:the )?rest|everything else|all else|(?:the )?(?:\w+ )?code) {_STAYS}"
    rf"|(?:the )?(?:rest|remainder) of (?:the |your |this )?(?:\w+ )?(?:code|file|module|class|function|method"
    r"|component|implementation|document|readme|template)s?"
    rf"|(?:keep |your )?(?:existing|unchanged) code|(?:keep|leave) (?:the rest|everything else)(?: {_STAYS})?"
    r"|.*\b(?:for brevity|(?:code|lines|methods|functions|implementation) (?:omitted|elided))\b.*|snip(?:ped)?"
    r"|.{0,8}(?:其余|其他|其它|原有|现有|剩余|以下|以上).{0,10}(?:不变|省略|同上|略)|(?:此处)?省略(?!号).{0,12}"
    r"|(?:原有|现有|其余)的?代码"
)
# Beside an ellipsis, or in the place of lines that went missing, so does one with any of these.
_LIKELY = re.compile(
    rf"\b(?:{_SUBJECT}$|the rest\b|rest of\b|unchanged|unmodified|untouched|no changes?\b|omitted"
    r"|(?:stays?|remains?) the same"
    r"|same as (?:before|above|original|the original|previous)|as before|as is$|and so on$|same$|existing$"
    rf"|(?:more|existing|same|previous) (?:\w+ )?{_THINGS})"
    r"|\b(?:as (?:it is|it was|they are|they were)|stays?|not (?:modified|changed|shown))$|^etc$"
    r"|(?:其他|其它|其余|剩余|原有|现有).{0,4}(?:代码|方法|函数|逻辑|内容)$|^略$"
    r"|不变|省略(?!号)|同上|同前|unverändert|inchangé|sin cambios|без изменений"
)
_COMMENT = re.compile(r"(?:^|\s|(?<=[{(]))(?:#+|//+|/\*+|<!--|\{/\*|\{#|--(?= )|^\s*[;%*](?= ))(.*)")
_BRACKETED = re.compile(rf"\s*(?:[-*>] )?[*_]*([\[(<].*[\])>]|{_ELLIPSIS}\s.*|.*\s{_ELLIPSIS})[*_]*\s*")
_STUB = re.compile(r"pass|\.\.\.|raise NotImplementedError.*")


def find_placeholder(path: str, before: Sequence[str], after: Sequence[str]) -> str | None:
    """The first placeholder among the lines that a change brought in."""
    stray = _stray_ellipses(path, after)
    old_lines = {line.strip() for line in before}
    for same, was, now in align(before, after):
        if same:
            continue
        gone = [line for n in was if (line := before[n].strip()) and not _STUB.fullmatch(line)]
        came = [n for n in now if after[n].strip()]
        filled = sum(after[n].strip() != "pass" for n in came)
        for number in came:
            line = after[number].strip()
            # Code went missing here, and this line is about all that took its place.
            instead = bool(gone) and (len(gone) > filled or filled <= 1) and not _is_only_remarks(path, gone)
            instead = instead and not (len(gone) <= filled and _is_code_with_remark(line))
            if re.fullmatch(rf"[\[(]?{_ELLIPSIS}[\])]?[,;]?", line):
                if instead or number in stray:
                    return line
            elif (instead and re.search(rf"[:{{]\s*{_ELLIPSIS}\s*}}?;?$", line) and not is_prose(path)) or (
                line not in old_lines and _speaks_of_omission(path, line, instead)
            ):
                return line
    return None


def _is_code_with_remark(line: str) -> bool:
    """A whole statement took the old one's place, so its comment describes it and stands in for nothing."""
    code = line[: comment.start()].strip() if (comment := _COMMENT.search(line)) else ""
    return bool(re.search(r"\w", code)) and not _STUB.fullmatch(code) and not code.endswith(("{", "(", "[", ":"))


def _is_only_remarks(path: str, lines: list[str]) -> bool:
    return not is_prose(path) and len(lines) == 1 and bool(_COMMENT.search(lines[0]))


def _speaks_of_omission(path: str, line: str, instead: bool) -> bool:
    if len(line) > 300:
        return False
    comment = _COMMENT.search(line)
    if comment and (_is_in_string(line[: comment.start()]) or (is_prose(path) and not line.startswith("<!--"))):
        comment = None
    as_data = re.fullmatch(rf"""["']+({_ELLIPSIS}.*?)["']+(?:: *".*")?,?""", line)
    if not (remark := comment or as_data or _BRACKETED.fullmatch(line)):
        return False
    words = " ".join(re.sub(rf"{_ELLIPSIS}|\*/\}}?|-->|#\}}|[\[\]<>*_（）]", " ", remark[1].lower()).split())
    words = words.strip("(){}.,;:。-= ")
    dotted = bool(re.search(_ELLIPSIS, remark[1]))
    if not words:
        return dotted and (instead or (comment is not None and not line[: comment.start()].strip(" {")))
    if instead and re.fullmatch(r"todo:? (implement|fill)\b.*|.*\b(code|implementation|logic) (goes )?here", words):
        return True
    if instead and re.match(rf"\s*{_ELLIPSIS}", remark[1]):
        return True
    bracketed = remark[1].strip().startswith(("(", "[")) and comment is not None
    hinted = instead or (dotted and len(words.split()) <= 8) or (bracketed and re.fullmatch(_SUBJECT, words))
    return bool(_CERTAIN.fullmatch(words) or (hinted and _LIKELY.search(words)))


def _is_in_string(before: str) -> bool:
    return any(before.count(quote) % 2 for quote in "\"'`")


def _stray_ellipses(path: str, lines: Sequence[str]) -> set[int]:
    """Lines of a bare "..." that cannot be meant as code. In Python it can be the whole of a body."""
    bare = {number for number, line in enumerate(lines) if line.strip() in ("...", "…")}
    if not bare or is_prose(path) or suffix_of(path) in (".yaml", ".yml"):
        return set()
    source = parse(path, "\n".join(lines))
    if source is None:
        return bare if suffix_of(path) not in (".html", ".htm", ".vue", ".svelte") else set()
    if source.language in ROUGHLY_PARSED:
        return {number for number in bare if not _has_a_meaning(source, number, lines[number])}
    if source.language != "python":
        return set()  # Outside a string or a comment, it is a syntax error.
    return {
        line_of(node) - 1
        for node in source.find("(expression_statement . (ellipsis) .) @found")
        if node.parent
        and any(
            other != node and other.type != "comment" and not (other.children and other.children[0].type == "string")
            for other in node.parent.named_children
        )
    }


def _has_a_meaning(source: Parsed, number: int, line: str) -> bool:
    """In a string or a comment, or as the last of a function's parameters."""
    place = number, len(line) - len(line.lstrip())
    node = source.root.named_descendant_for_point_range(place, (number, place[1] + 1))
    return bool(node and re.search("comment|string|heredoc|nowdoc|parameter|^text$", node.type))
