"""Planning without the LLM: split a request into steps, and shortlist the tools for each."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from assistant.language.en import tool_cues
from assistant.language.en.verb_classes import ACTION_VERBS
from assistant.tools.relevance import ScoredTool, has_same_verb
from assistant.tools.specs import Tool, ToolCall

MAX_REQUEST_CHARS = 2000
# Thresholds on the relevance probability.
JOB_THRESHOLD = 0.3  # One step must reach this, or the request is not for a tool.
_STEP_THRESHOLD = 0.1  # For the other steps, whose prior is higher once one step is for a tool.
_REPORT_STEP_THRESHOLD = 0.6  # For a clause such as "and tell me the total", which the last result usually answers.
_SHORTLIST_MARGIN = 1.5  # The LLM chooses among the tools whose logit is within this of the highest.
_MAX_SHORTLIST_SIZE = 4

type RankTools = Callable[[str, Sequence[Tool]], Sequence[ScoredTool]]


@dataclass(frozen=True)
class Step:
    request: str  # The user's words for this step.
    tools: tuple[Tool, ...]  # The candidates, the most relevant first. Empty if no tool serves `request`.
    probability: float = 1.0  # The relevance of the first candidate.
    max_calls: int = 3
    call: ToolCall | None = None  # Set if the LLM has already written the call.
    is_optional: bool = False  # The job is complete without it.


def plan_steps(request: str, tools: Sequence[Tool], rank_tools: RankTools) -> list[Step]:
    """Return the steps of `request` in order, or none if no tool is relevant to it."""
    if len(request) > MAX_REQUEST_CHARS or tool_cues.is_withdrawn(request) or tool_cues.is_statement(request):
        return []
    tool_verbs = frozenset(word for tool in tools for word in tool.title.split()[:2])
    steps: list[Step] = []
    *leading_clauses, last_clause = tool_cues.split_clauses(request, tool_verbs)
    background = list(itertools.takewhile(tool_cues.is_background, leading_clauses))
    unserved_steps, preamble = [], "".join(f"{clause}. " for clause in background)
    for clause in [*leading_clauses[len(background) :], last_clause]:
        # "There's an invoice somewhere. Find it": only the background says what kind of thing is meant.
        needs_background = background and not steps and tool_cues.has_anaphor(clause)
        step = _build_step(clause, rank_tools(" ".join([clause, *background]) if needs_background else clause, tools))
        if _starts_step(step, steps[-1] if steps else None):
            steps.append(Step(preamble + clause, step.tools, step.probability))
            preamble = ""
            continue
        if step.probability < _STEP_THRESHOLD and tool_cues.get_leading_word(clause) in ACTION_VERBS:
            unserved_steps.append(Step(clause, (), 0))
        if steps:
            steps[-1] = Step(f"{steps[-1].request}, and {clause}", steps[-1].tools, steps[-1].probability)
        else:
            preamble += f"{clause}, and "
    if len(steps) <= 1:  # The other clauses may supply its arguments, or the words that identify its tool.
        candidates = [_build_step(request, rank_tools(request, tools)), *steps]
        if background and steps and steps[0].probability >= JOB_THRESHOLD:  # "I've edited it" asks for no edit.
            candidates = steps
        best_step = max(candidates, key=lambda candidate: candidate.probability)
        steps = [Step(request, best_step.tools, best_step.probability)]
        unserved_steps = [step for step in unserved_steps if not request.startswith(step.request)]
    return [*steps, *unserved_steps] if any(step.probability >= JOB_THRESHOLD for step in steps) else []


def _build_step(request: str, ranking: Sequence[ScoredTool]) -> Step:
    shortlist = [scored.tool for scored in ranking if scored.logit >= ranking[0].logit - _SHORTLIST_MARGIN]
    return Step(request, tuple(shortlist[:_MAX_SHORTLIST_SIZE]), ranking[0].probability if ranking else 0.0)


def _starts_step(step: Step, previous_step: Step | None) -> bool:
    """Return whether the clause of `step` needs a call of its own, and does not merely continue `previous_step`."""
    is_report = previous_step is not None and tool_cues.is_report_request(step.request)
    if step.probability < (_REPORT_STEP_THRESHOLD if is_report else _STEP_THRESHOLD):
        return False
    tool = step.tools[0]
    return (
        previous_step is None
        or tool.id != previous_step.tools[0].id
        or tool_cues.is_sequenced(step.request)
        or has_same_verb(tool_cues.get_leading_word(step.request), tool)
    )
