"""What a request asks for first, in English or Chinese. It is a label and a hint: it never lets anything be removed."""

import re
from enum import StrEnum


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
    "添加|增加|新增|创建|新建|加上|加入|加个|加一|补充|补上|生成|实现|编写|創建",
)
_MODIFY = _verbs(
    "fix(?:ing)?|chang(?:e|ing)|updat(?:e|ing)|modify|refactor|rename|replace|improve|edit|correct|rewrite|make|move"
    "|convert|adjust|optimi[sz]e|upgrade|switch|repair|simplify|migrate|bump|tweak|increase|decrease|reduce|resolve",
    "修改|修复|更新|更改|改成|改为|改进|改用|重构|重命名|替换|优化|调整|修正|重写|修復|調整|優化",
)
_REMOVE = _verbs(
    "remov(?:e|ing)|delet(?:e|ing)|drop|erase|get rid of|eliminate|discard|purge|strip(?: out)?|take out|rm"
    "|be (?:removed|deleted|dropped)",
    "删除|删掉|删去|删了|移除|去掉|去除|清除|刪除|刪掉",
)
_WEAK_ADD = _verbs("missing|new", "缺少|缺失")
_WEAK_MODIFY = _verbs("bugs?|errors?|broken|wrong|fails?|crash(?:es)?|typos?", "错误|问题|报错")
# After these, the word is negated or is a noun.
_NO_VERB = re.compile(
    r"(?i)(?:\b(?:not|never|without|avoid|no need to|instead of|rather than|stop|dont)|n['’]t)\s+(?:[\w'’]+\s+){0,3}$"
    r"|(?:不要|不能|不得|不可|不用|不必|不许|无需|禁止|别|勿|不)(?:[把将將][^，。；]*|再|去)?$|\b(?:the|a|an)\s+$"
)


def detect_intent(request: str) -> Intent:
    for kinds in (
        {Intent.ADD: _ADD, Intent.MODIFY: _MODIFY, Intent.REMOVE: _REMOVE},
        {Intent.ADD: _WEAK_ADD, Intent.MODIFY: _WEAK_MODIFY},
    ):
        found = [
            (verb.start(), intent)
            for intent, verbs in kinds.items()
            for verb in verbs.finditer(request)
            if not _NO_VERB.search(request[max(verb.start() - 60, 0) : verb.start()])
        ]
        if found:
            return min(found)[1]
    return Intent.UNKNOWN
