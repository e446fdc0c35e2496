"""What the verifier answers. Docstrings and descriptions here would go into its prompt, so verifier.txt explains."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from knowledge.citations import cite

SEVERITIES = ("high", "medium", "low")

Mark = Annotated[int, Field(ge=0, le=10)]
# A verifier that quotes the plan copies its citation marks too.
Words = Annotated[str, AfterValidator(lambda text: cite(text, {}).text)]


class Issue(BaseModel):
    severity: Literal["high", "medium", "low"]
    problem: Words = Field(max_length=1000)
    fix: Words = Field(max_length=1000)


class Marks(BaseModel):
    fit: Mark
    completeness: Mark
    feasibility: Mark
    clarity: Mark
    risks: Mark


class Verdict(BaseModel):
    # The findings come first, so that the marks follow from them.
    issues: list[Issue] = Field(max_length=12)
    summary: Words = Field(max_length=2000)
    marks: Marks
    frameworks: list[Annotated[str, Field(max_length=200)]] = Field(default=[], max_length=12)
    data_points: list[Annotated[Words, Field(max_length=400)]] = Field(default=[], max_length=30)

    @property
    def score(self) -> float:
        marks = self.marks.model_dump().values()
        return round(sum(marks) / len(marks), 1)

    def as_data(self) -> dict[str, Any]:
        """For the verdict's artifact, with the worst issues first."""
        issues = [issue.model_dump() for issue in self.issues if issue.problem.strip()]
        issues.sort(key=lambda issue: SEVERITIES.index(issue["severity"]))
        return self.model_dump() | {"score": self.score, "issues": issues}


def list_issues(issues: list[dict[str, str]]) -> str:
    """As a Markdown list."""
    lines = (
        f"- ({issue['severity']}) {issue['problem']}" + (f" Fix: {issue['fix']}" if issue["fix"].strip() else "")
        for issue in issues
    )
    return "\n".join(" ".join(line.split()) for line in lines)


def verdict_as_markdown(data: dict[str, Any]) -> str:
    marks = ", ".join(f"{name} {mark}" for name, mark in data["marks"].items())
    parts = [f"Score {data['score']:g} of 10 ({marks}).", data["summary"].strip(), list_issues(data["issues"])]
    return "\n\n".join(filter(None, parts))
