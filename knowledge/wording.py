"""The few words that the server itself puts into plans and reports, in the question's language."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    language: str
    step: str
    unsupported: str
    nothing_found: str
    findings: str
    references: str
    page: str
    partial: str
    judgement: str
    gap: str  # With `nothing_found`, only of sources that were read whole.
    unfound: str  # With `nothing_read`, in their place of any others.
    nothing_read: str
    read_in_part: str
    unread: str
    disputed: str
    figure: str
    swapped: str
    searched: str
    doubts: str
    replaced: str
    stale: str
    cut: str
    source: str  # This and the rest are for a table with a row for each source.
    yes: str
    no: str
    unstated: str
    unanswered: str
    first_rows: str


ENGLISH = Wording(
    language="en",
    step="Step {}: ",
    unsupported="unsupported",
    nothing_found="No evidence was found in the sources for: {}",
    findings="Findings",
    references="References",
    page="p. {}",
    partial="partly supported",
    judgement="judgement",
    gap="gap in the sources",
    unfound="not found in what was read",
    nothing_read="Not found in what was read: {}",
    read_in_part="Read in part: {}",
    unread="Not read: {}",
    disputed="sources disagree",
    figure="{} is in none of its quotes",
    swapped="its quotes give {} for something else",
    searched="Searched for: {}",
    doubts="Findings that did not pass the check",
    replaced="These sources have been replaced since this was written, so it may be out of date: {}.",
    stale="This report is out of date: its steps or instructions have changed since it was written.",
    cut="The model reached its output limit, so this report is cut short.",
    source="Source",
    yes="yes",
    no="no",
    unstated="not stated",
    unanswered="could not be answered",
    first_rows="These are the first {} of {} rows.",
)
GERMAN = Wording(
    language="de",
    step="Schritt {}: ",
    unsupported="unbelegt",
    nothing_found="In den Quellen fand sich kein Beleg für: {}",
    findings="Ergebnisse",
    references="Quellen",
    page="S. {}",
    partial="teilweise belegt",
    judgement="Einschätzung",
    gap="Lücke in den Quellen",
    unfound="im Gelesenen nicht gefunden",
    nothing_read="Im Gelesenen nicht gefunden: {}",
    read_in_part="Teilweise gelesen: {}",
    unread="Nicht gelesen: {}",
    disputed="Quellen widersprechen sich",
    figure="{} steht in keinem der Zitate",
    swapped="die Zitate nennen {} für etwas anderes",
    searched="Gesucht wurde: {}",
    doubts="Ergebnisse, die die Prüfung nicht bestanden haben",
    replaced="Diese Quellen wurden seither ersetzt, daher kann der Text veraltet sein: {}.",
    stale="Dieser Bericht ist veraltet: Seine Schritte oder Vorgaben haben sich seither geändert.",
    cut="Das Modell hat sein Ausgabelimit erreicht, daher bricht dieser Bericht ab.",
    source="Quelle",
    yes="ja",
    no="nein",
    unstated="nicht angegeben",
    unanswered="konnte nicht beantwortet werden",
    first_rows="Dies sind die ersten {} von {} Zeilen.",
)
FRENCH = Wording(
    language="fr",
    step="Étape {} : ",
    unsupported="non étayé",
    nothing_found="Les sources ne contiennent aucun élément sur : {}",
    findings="Résultats",
    references="Références",
    page="p. {}",
    partial="partiellement étayé",
    judgement="appréciation",
    gap="lacune des sources",
    unfound="non trouvé dans ce qui a été lu",
    nothing_read="Non trouvé dans ce qui a été lu : {}",
    read_in_part="Sources lues en partie : {}",
    unread="Sources non lues : {}",
    disputed="sources divergentes",
    figure="{} ne figure dans aucune des citations",
    swapped="les citations donnent {} pour autre chose",
    searched="Recherches effectuées : {}",
    doubts="Résultats qui n’ont pas passé la vérification",
    replaced="Ces sources ont été remplacées depuis la rédaction, ce texte peut donc être dépassé : {}.",
    stale="Ce rapport n’est plus à jour : ses étapes ou ses consignes ont changé depuis sa rédaction.",
    cut="Le modèle a atteint sa limite de sortie : ce rapport est tronqué.",
    source="Source",
    yes="oui",
    no="non",
    unstated="non précisé",
    unanswered="échec de la réponse",
    first_rows="Voici les {} premières lignes sur {}.",
)
SPANISH = Wording(
    language="es",
    step="Paso {}: ",
    unsupported="sin respaldo",
    nothing_found="No se encontraron pruebas en las fuentes sobre: {}",
    findings="Hallazgos",
    references="Referencias",
    page="p. {}",
    partial="respaldo parcial",
    judgement="valoración",
    gap="laguna en las fuentes",
    unfound="no encontrado en lo leído",
    nothing_read="No encontrado en lo leído: {}",
    read_in_part="Fuentes leídas en parte: {}",
    unread="Fuentes no leídas: {}",
    disputed="las fuentes discrepan",
    figure="{} no aparece en ninguna de las citas",
    swapped="las citas dan {} para otra cosa",
    searched="Se buscó: {}",
    doubts="Hallazgos que no superaron la comprobación",
    replaced="Estas fuentes se han sustituido desde que se escribió, por lo que puede estar desactualizado: {}.",
    stale="Este informe está desactualizado: sus pasos o instrucciones han cambiado desde que se escribió.",
    cut="El modelo alcanzó su límite de salida, por lo que este informe está incompleto.",
    source="Fuente",
    yes="sí",
    no="no",
    unstated="no consta",
    unanswered="no se pudo responder",
    first_rows="Estas son las primeras {} de {} filas.",
)
PORTUGUESE = Wording(
    language="pt",
    step="Passo {}: ",
    unsupported="sem suporte",
    nothing_found="Não foram encontradas evidências nas fontes sobre: {}",
    findings="Resultados",
    references="Referências",
    page="p. {}",
    partial="suporte parcial",
    judgement="avaliação",
    gap="lacuna nas fontes",
    unfound="não encontrado no que foi lido",
    nothing_read="Não encontrado no que foi lido: {}",
    read_in_part="Fontes lidas em parte: {}",
    unread="Fontes não lidas: {}",
    disputed="as fontes divergem",
    figure="{} não consta de nenhuma das citações",
    swapped="as citações dão {} para outra coisa",
    searched="Pesquisas feitas: {}",
    doubts="Resultados que não passaram na verificação",
    replaced="Estas fontes foram substituídas desde que foi escrito, por isso pode estar desatualizado: {}.",
    stale="Este relatório está desatualizado: os seus passos ou instruções mudaram desde que foi escrito.",
    cut="O modelo atingiu o limite de saída, por isso este relatório está incompleto.",
    source="Fonte",
    yes="sim",
    no="não",
    unstated="não consta",
    unanswered="não foi possível responder",
    first_rows="Estas são as primeiras {} de {} linhas.",
)
JAPANESE = Wording(
    language="ja",
    step="ステップ {}：",
    unsupported="根拠なし",
    nothing_found="資料に根拠が見つかりませんでした：{}",
    findings="調査結果",
    references="参考文献",
    page="{} ページ",
    partial="一部のみ根拠あり",
    judgement="筆者の判断",
    gap="資料に記載なし",
    unfound="読んだ範囲では見つからず",
    nothing_read="読んだ範囲では見つかりませんでした：{}",
    read_in_part="一部のみ読んだ資料：{}",
    unread="読んでいない資料：{}",
    disputed="資料間で不一致",
    figure="{} はどの引用にもありません",
    swapped="引用では {} は別のものの数値です",
    searched="検索した語句：{}",
    doubts="検証を通らなかった調査結果",
    replaced="作成後に次の資料が差し替えられたため、内容が古い可能性があります：{}。",
    stale="このレポートは最新ではありません。作成後にステップまたは指示が変更されました。",
    cut="モデルが出力の上限に達したため、このレポートは途中で切れています。",
    source="資料",
    yes="はい",
    no="いいえ",
    unstated="記載なし",
    unanswered="回答できませんでした",
    first_rows="全{1}行のうち最初の{0}行です。",
)
KOREAN = Wording(
    language="ko",
    step="단계 {}: ",
    unsupported="근거 없음",
    nothing_found="자료에서 근거를 찾지 못했습니다: {}",
    findings="조사 결과",
    references="참고 문헌",
    page="{}쪽",
    partial="일부만 근거 있음",
    judgement="작성자 판단",
    gap="자료에 없음",
    unfound="읽은 범위에서 찾지 못함",
    nothing_read="읽은 범위에서 찾지 못했습니다: {}",
    read_in_part="일부만 읽은 자료: {}",
    unread="읽지 않은 자료: {}",
    disputed="자료 간 불일치",
    figure="어느 인용문에도 없는 수치: {}",
    swapped="인용문에서는 다른 것의 수치: {}",
    searched="검색어: {}",
    doubts="검증을 통과하지 못한 조사 결과",
    replaced="작성 후 다음 자료가 교체되어 내용이 최신이 아닐 수 있습니다: {}.",
    stale="이 보고서는 최신이 아닙니다. 작성 후 단계나 지시가 바뀌었습니다.",
    cut="모델이 출력 한도에 도달하여 이 보고서는 중간에 끊겼습니다.",
    source="자료",
    yes="예",
    no="아니요",
    unstated="언급 없음",
    unanswered="답변하지 못함",
    first_rows="전체 {1}행 중 처음 {0}행입니다.",
)
CHINESE = Wording(
    language="zh",
    step="步骤 {}：",
    unsupported="无依据",
    nothing_found="资料中未找到相关依据：{}",
    findings="研究发现",
    references="参考文献",
    page="第 {} 页",
    partial="部分有依据",
    judgement="作者判断",
    gap="资料未涉及",
    unfound="已读内容中未找到",
    nothing_read="已读内容中未找到：{}",
    read_in_part="仅读了部分的资料：{}",
    unread="未读的资料：{}",
    disputed="资料有分歧",
    figure="引文中均未出现 {}",
    swapped="引文中 {} 指的是其他内容",
    searched="已检索：{}",
    doubts="未通过核查的研究发现",
    replaced="撰写之后以下资料已被替换，内容可能已过时：{}。",
    stale="本报告已过时：撰写之后步骤或指示有所改动。",
    cut="模型已达到输出上限，因此本报告不完整。",
    source="资料",
    yes="是",
    no="否",
    unstated="未提及",
    unanswered="未能回答",
    first_rows="共 {1} 行，此处为前 {0} 行。",
)
RUSSIAN = Wording(
    language="ru",
    step="Шаг {}: ",
    unsupported="не подтверждено",
    nothing_found="В источниках не найдено сведений: {}",
    findings="Результаты",
    references="Источники",
    page="с. {}",
    partial="подтверждено частично",
    judgement="суждение",
    gap="пробел в источниках",
    unfound="в прочитанном не найдено",
    nothing_read="В прочитанном не найдено: {}",
    read_in_part="Прочитано частично: {}",
    unread="Не прочитано: {}",
    disputed="источники расходятся",
    figure="{} нет ни в одной из цитат",
    swapped="в цитатах {} относится к другому",
    searched="Что искали: {}",
    doubts="Результаты, не прошедшие проверку",
    replaced="После написания эти источники были заменены, поэтому текст мог устареть: {}.",
    stale="Этот отчёт устарел: после его написания шаги или указания изменились.",
    cut="Модель достигла предела вывода, поэтому отчёт оборван.",
    source="Источник",
    yes="да",
    no="нет",
    unstated="не указано",
    unanswered="ответ не получен",
    first_rows="Показаны первые {} строк из {}.",
)

# In the order they are tried: Japanese also has Chinese characters.
_BY_SCRIPT = {"[ぁ-ヿ]": JAPANESE, "[가-힣]": KOREAN, "[一-鿿]": CHINESE, "[а-яё]": RUSSIAN}
_BY_COMMON_WORDS = {
    "the of and is are was what how why which who does do in a to": ENGLISH,
    "der die das und ist sind wie was warum welche wer von ein eine": GERMAN,
    "le la les de des du et est sont quel quelle quels quelles comment pourquoi qui une": FRENCH,
    "el la los las de del y es son qué cuál cuáles cómo por quién una": SPANISH,
    "o os de do da dos das e é são qual quais como por quem uma": PORTUGUESE,
}
# These three share "de", "la" and "por", which may be all the common words that a short title has.
_BY_SPELLING = {
    FRENCH: r"[èùœ]|(?<=\w{3})(?:es?|er|tion)\b",
    SPANISH: r"[ñ¿¡]|(?<=\w{3})(?:[ao]s?|ar|ad|ón)\b",
    PORTUGUESE: r"[ãõç]|(?<=\w{3})(?:[ao]s?|ar|ade)\b",
}
ALL = [*_BY_COMMON_WORDS.values(), *_BY_SCRIPT.values()]


def wording_for(question: str) -> Wording:
    """English, unless the question is clearly in another language that we have words for."""
    question = question.lower()
    words = re.findall(r"\w+", question)
    hits = {wording: sum(word in common.split() for word in words) for common, wording in _BY_COMMON_WORDS.items()}
    best = max(hits, key=lambda wording: hits[wording])
    if best in _BY_SPELLING:
        best = max(_BY_SPELLING, key=lambda one: (hits[one], len(re.findall(_BY_SPELLING[one], question))))
    if hits[best] >= 2:
        return best
    return next((wording for script, wording in _BY_SCRIPT.items() if re.search(script, question)), ENGLISH)
