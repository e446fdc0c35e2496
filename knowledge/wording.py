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


# fmt: off
ENGLISH = Wording("en", "Step {}: ", "unsupported", "No evidence was found in the sources for: {}", "Findings",
                  "References", "p. {}")
# In the order they are tried: Japanese also has Chinese characters.
_BY_SCRIPT = {
    "[ぁ-ヿ]": Wording("ja", "ステップ {}：", "根拠なし", "資料に根拠が見つかりませんでした：{}", "調査結果",
                      "参考文献", "{} ページ"),
    "[가-힣]": Wording("ko", "단계 {}: ", "근거 없음", "자료에서 근거를 찾지 못했습니다: {}", "조사 결과", "참고 문헌",
                      "{}쪽"),
    "[一-鿿]": Wording("zh", "步骤 {}：", "无依据", "资料中未找到相关依据：{}", "研究发现", "参考文献", "第 {} 页"),
    "[а-яё]": Wording("ru", "Шаг {}: ", "не подтверждено", "В источниках не найдено сведений: {}", "Результаты",
                      "Источники", "с. {}"),
}
_BY_COMMON_WORDS = {
    "the of and is are was what how why which who does do in a to": ENGLISH,
    "der die das und ist sind wie was warum welche wer von ein eine": Wording(
        "de", "Schritt {}: ", "unbelegt", "In den Quellen fand sich kein Beleg für: {}", "Ergebnisse", "Quellen",
        "S. {}"),
    "le la les de des du et est sont quel quelle quels quelles comment pourquoi qui une": Wording(
        "fr", "Étape {} : ", "non étayé", "Les sources ne contiennent aucun élément sur : {}", "Résultats",
        "Références", "p. {}"),
    "el la los las de del y es son qué cuál cuáles cómo por quién una": Wording(
        "es", "Paso {}: ", "sin respaldo", "No se encontraron pruebas en las fuentes sobre: {}", "Hallazgos",
        "Referencias", "p. {}"),
    "o os de do da dos das e é são qual quais como por quem uma": Wording(
        "pt", "Passo {}: ", "sem suporte", "Não foram encontradas evidências nas fontes sobre: {}", "Resultados",
        "Referências", "p. {}"),
}
# fmt: on
ALL = [*_BY_COMMON_WORDS.values(), *_BY_SCRIPT.values()]


def wording_for(question: str) -> Wording:
    """English, unless the question is clearly in another language that we have words for."""
    question = question.lower()
    words = re.findall(r"\w+", question)
    hits = {wording: sum(word in common.split() for word in words) for common, wording in _BY_COMMON_WORDS.items()}
    best = max(hits, key=lambda wording: hits[wording])
    if hits[best] >= 2:
        return best
    return next((wording for script, wording in _BY_SCRIPT.items() if re.search(script, question)), ENGLISH)
