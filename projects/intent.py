"""What a request asks for, in English or Chinese: to add, modify or remove, and which things it wants gone."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Intent(StrEnum):
    ADD = "add"
    MODIFY = "modify"
    REMOVE = "remove"
    UNKNOWN = "unknown"


def _verbs(english: str, chinese: str) -> re.Pattern[str]:
    """Whole words only, and not as a part of a path or a name: "address" and "add_user.py" ask for nothing."""
    return re.compile(rf"(?<![A-Za-z0-9_/.`-])(?:{english})(?![A-Za-z0-9_/(`-]|\.[a-z])|{chinese}", re.IGNORECASE)


_ADD = _verbs(
    "add(?:ing)?|creat(?:e|ing)|implement|generate|introduce|include|insert|write|build|append|set up",
    "添加|增加|新增|创建|新建|加上|加入|加个|加一|补充|补上|生成|实现|编写|創建|新增",
)
_MODIFY = _verbs(
    "fix(?:ing)?|chang(?:e|ing)|updat(?:e|ing)|modify|refactor|rename|replace|improve|edit|correct|rewrite|make|move"
    "|convert|adjust|optimi[sz]e|upgrade|switch|repair|simplify|migrate|bump|tweak|increase|decrease|reduce|resolve",
    "修改|修复|更新|更改|改成|改为|改进|改用|重构|重命名|替换|优化|调整|修正|重写|修復|調整|優化",
)
_REMOVE = _verbs(
    "remov(?:e|ing)|delet(?:e|ing)|drop|erase|get rid of|eliminate|discard|purge|strip(?: out)?|take out|rm",
    "删除|删掉|删去|删了|移除|去掉|去除|清除|刪除|刪掉",
)
_WEAK_ADD = _verbs("missing|new", "缺少|缺失")
_WEAK_MODIFY = _verbs("bugs?|errors?|broken|wrong|fails?|crash(?:es)?|typos?", "错误|问题|报错")
_PASSIVE = re.compile(
    r"(?i)(.+?)\s+(?:(?:should|must|can|needs? to|ha(?:s|ve) to) (?:be (?:removed|deleted|dropped)|go)\s*$)"
)
_NEGATED = re.compile(
    r"(?i)(?:\b(?:not|never|without|avoid|no need to|instead of|rather than|stop|dont)|n['’]t)\s+(?:[\w'’]+\s+){0,3}$"
    r"|(?:不要|不能|不得|不可|不用|不必|不许|无需|禁止|别|勿|不)(?:[把将將][^，。；]*|再|去)?$"
)
# An order begins a clause. In "add a delete button" and "let users remove items", the word orders no removal.
_ORDER = re.compile(
    r"(?i)(?:^|[,:;.!]|\b(?:and|then|but|so))[\s*•\d.)-]*"
    r"(?:(?:please|also|now|just|then|first|finally|kindly|simply|completely|let['’]s|go ahead and"
    r"|(?:can|could|would|will) you|(?:i|we) (?:want|need|would like)(?: you)? to|(?:i|we)['’]d like(?: you)? to"
    r"|(?:we|you) (?:should|must|can))\s+)*$"
)
_FEATURE = re.compile(
    r"(?i)\b(?:lets?(?!['’])|allows?|enables?|able|ability|supports?|that|which|(?<!we )(?<!you )can(?! you))\b"
    r"|(?<!want )(?<!need )(?<!like )(?<!you )\bto (?:add|create|edit|update|list|view|read|get|show)\b"
    r"|\b(?:add|create|edit|update|list|view|read)(?:,|,? and)\s*$"
    r"|\b(?:endpoint|route|button|command|action|feature|option|operation)s?\s*:"
)
_CHINESE_ORDER = re.compile(
    r"(?:^|[，,：:]|并且?|然后|同时|再|请|帮我|麻烦|直接|也|我想|我要|需要)\s*(?:[把将將](.+?)(?:全部|都|给)*)?\s*$"
)
_CHINESE_FROM = re.compile(r"(?:^|[，,])\s*请?[从在]\s*([A-Za-z0-9_./-]+|项目)\s*(?:文件)?(?:中|里面?)?\s*$")
_CHINESE_FRONTED = re.compile(r"\s*([^，,把将將]+?)(?:全部|都|可以)+\s*")
# What "it" is in "util.py is dead code. Remove it." and "We no longer need util.py, delete it".
_UNWANTED = re.compile(
    r"(?i)(?:^|(?<=[.;!] ))(?:(?:we|i) (?:no longer|don['’]t|do not) (?:need|use) ([^,;\n]{1,200}?)(?: any ?more)?"
    r"|([^,;\n]{1,200}?) (?:is|are) (?:no longer (?:needed|used)|not (?:needed|used)(?: any ?more)?|unused|obsolete"
    r"|dead code))[.,;]? (?:so |please |just )*(?:remove|delete) (?:it|them)\b"
    r"|(?:^|(?<=[。；]))([^，。；\n]{1,200}?)(?:已经)?(?:不需要|不再需要|不用|没用)了?[，,]\s*请?(?:删除|删掉|删了)[它掉吧]*(?=[。！]|$)"
)
_LIST_ITEM = re.compile(r"\n[ \t]*(?:(?:[-*•]|\d+[.)])\s+(?=\S+\s*(?:\n|$))|(?=\S+\.\w+`?[ \t\r]*(?:\n|$)))")
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|[\n。！？；]")
_CLAUSE_END = re.compile(
    r"(?i)\s(?:because|since|so|(?<!well )as(?! well)|then|while|once|after)\s"
    r"|\s[-–—]\s|\s\((?!except|but)|然后|并且?|同时|因为"
    r"|,?\swhich is (?:no longer|not) (?:used|needed)"
    r"|(?:,|\s(?:and|&))\s+(?:also\s+)?(?:then|use|put|run|leave|keep|do|don['’]t|it|they|we|i|please|nobody|nothing)\b"
)
_EXCEPTION = re.compile(r"(?i)\b(?:except(?: for)?|but(?: not)?|other than|apart from|besides|excluding|not)\b|除了|但")
_KEEP = re.compile(
    r"(?i)(?:\b(?:keep(?:ing)?|leav(?:e|ing)|preserve|retain|spare|except(?: for)?)\b|保留|留下|除了"
    r"|(?:\bnot|n['’]t|\bnever|\bwithout) (?:touch|chang|modify|edit)\w*|(?:不要|别|勿)(?:动|碰|修改|改))(.+)"
)
_STAYS = re.compile(
    r"(?i)(?:^|[,，(（]|\bbut\b|但是?)((?:(?!\bbut\b)[^,，(（但])+?)"
    r"(?:\s(?:(?:must|should|can|has to|needs? to) (?:stay|remain|be kept)|stays|remains|is still (?:needed|used))\b"
    r"|除外|(?:需?要|必须)?(?:保留|留着|留下)\s*$|(?:不要|别)[动删])"
)


class Removals(NamedTuple):
    wanted: list[str]  # The phrases that say what should go: "all test files", "the clear method from cart.py".
    spared: list[str]  # And those that say what must stay.


def detect_intent(request: str) -> Intent:
    """The first thing that the request asks for."""
    for kinds in (
        {Intent.ADD: _ADD, Intent.MODIFY: _MODIFY, Intent.REMOVE: _REMOVE},
        {Intent.ADD: _WEAK_ADD, Intent.MODIFY: _WEAK_MODIFY},
    ):
        found = [
            (verb.start(), intent)
            for intent, verbs in kinds.items()
            for verb in verbs.finditer(request)
            if not _NEGATED.search(request[max(verb.start() - 60, 0) : verb.start()])
            and not re.search(r"(?i)\b(?:the|a|an)\s+$", request[max(verb.start() - 6, 0) : verb.start()])
        ]
        if found:
            return min(found)[1]
        if removals_in(request).wanted:
            return Intent.REMOVE
    return Intent.UNKNOWN


def removals_in(request: str) -> Removals:
    removals = Removals([], [])
    removals.wanted.extend("".join(groups) for groups in _UNWANTED.findall(request))
    # A list under "Remove these:" belongs to that sentence.
    for sentence in _SENTENCE_END.split(_LIST_ITEM.sub(", ", request)):
        sentence = sentence[:2000]
        removals.spared.extend(_up_to_next_clause(kept[1]) for kept in _KEEP.finditer(sentence))
        removals.spared.extend(_STAYS.findall(sentence))
        if (passive := _PASSIVE.match(sentence)) and not re.search(r"(?i)\b(no|none|nothing|if)\b", passive[1]):
            removals.wanted.append(passive[1])
        for phrase, negated in _objects(sentence):
            wanted, *exceptions = _EXCEPTION.split(phrase)
            (removals.spared if negated else removals.wanted).append(wanted)
            removals.spared.extend(exceptions)
    return removals


def _objects(sentence: str) -> Iterator[tuple[str, bool]]:
    for verb in _REMOVE.finditer(sentence):
        before, after = sentence[: verb.start()], _up_to_next_clause(sentence[verb.end() :])
        chinese = None if verb[0].isascii() else _CHINESE_ORDER.search(before)
        if verb[0] == "DELETE" and after.startswith("/"):
            continue  # An HTTP route.
        if _NEGATED.search(before):
            yield f"{re.split('[把将將]', before)[-1] if not verb[0].isascii() else ''} {after}", True
        elif chinese:
            yield chinese[1] or after, False
        elif not verb[0].isascii() and (place := _CHINESE_FROM.search(before)):
            yield f"{after} from {place[1]}", False
        elif not verb[0].isascii() and not after.strip("掉了吧") and (fronted := _CHINESE_FRONTED.fullmatch(before)):
            yield fronted[1], False
        elif verb[0].isascii() and _ORDER.search(before[-80:]) and not _is_described(before, sentence):
            yield after, False


def _is_described(before: str, sentence: str) -> bool:
    """The removal hangs on a condition, or is one of the things that a feature does."""
    return bool(re.search(r"(?i)\b(?:if|when|unless)\b", sentence) or _FEATURE.search(before))


def _up_to_next_clause(text: str) -> str:
    ends = [found.start() for found in _CLAUSE_END.finditer(text)]
    for verbs in (_ADD, _MODIFY, _REMOVE):
        ends += [
            verb.start()
            for verb in verbs.finditer(text)
            if re.search(r"(?i)(?:[,，]|\band|\bbut|\bto)\s*(?:also\s+|再|请)?$", text[: verb.start()])
        ]
    return re.sub(r"(?i)(?:[,，]|\b(?:and|but|to|also))[\s,]*$", "", text[: min(ends, default=len(text))]).strip()
