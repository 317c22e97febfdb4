"""Parse a command that introduces its own text: "search for this: banana bread", "shorten this: ..."."""

import re
from dataclasses import replace

from assistant.language.en import slot_cues
from assistant.language.en.tokenizer import tokenize
from assistant.nlu.dialogue_acts import ChatAct, CommandAct, DialogueAct, IntentHypothesis
from assistant.nlu.segmenter import UtteranceSegmenter
from assistant.text.tokens import Tokens, count_prefix_tokens, detokenize

_TEXT_SEPARATOR = re.compile(r":\s|\n")
_OPENING_QUOTE = re.compile(r'\s["“]')


def parse_inline_text(segmenter: UtteranceSegmenter, tokens: Tokens) -> list[DialogueAct] | None:
    """Return the acts of `tokens` if a command introduces text, or None to parse them as ordinary commands.

    The text is data: it is never a second command, and never a reference to the selection. If no slot of the command
    can hold it, the request is a task for chat.
    """
    index = next((index for index in range(1, len(tokens)) if _introduces_text(tokens, index - 1)), None)
    if index is None or segmenter.analyze_segment(tokens).is_exact:
        return None
    head, text = tokens[:index], tokens[index:]
    *earlier_acts, last_act = segmenter.parse_commands(head)
    if not isinstance(last_act, CommandAct):
        acts = segmenter.parse_commands(tokens)
        if acts != [CommandAct(segmenter.analyze_segment(tokens).hypotheses)]:
            return acts  # `head` is only a remark: "one more thing: lock the screen".
        earlier_acts = []
    elif earlier_acts:
        head = tokenize(f"{last_act.hypotheses[0].transcript}: ")
    # "Prioritise these: ..." asks chat to rank them, unless they are on a list.
    hypotheses = tuple(
        replace(hypothesis, is_tentative=True) if _has_items(hypothesis) else hypothesis
        for hypothesis in _parse_command(segmenter, head, text)
    )
    return [*earlier_acts, CommandAct(hypotheses)] if hypotheses else [ChatAct()]


def _introduces_text(tokens: Tokens, index: int) -> bool:
    separator = tokens[index].separator
    is_quotation = tokens[index].text in slot_cues.DEMONSTRATIVES and _OPENING_QUOTE.search(separator)
    return bool(is_quotation or _TEXT_SEPARATOR.search(separator))


def _parse_command(segmenter: UtteranceSegmenter, head: Tokens, text: Tokens) -> list[IntentHypothesis]:
    """Substitute `text` for the placeholder in `head`, or else keep the hypotheses that `head` expresses without it."""
    before, after = _split_at_placeholder(head)
    if len(before + after) < len(head):
        substituted = tokenize(" ".join(map(detokenize, (before, text, after))))
        hypothesis = segmenter.analyze_segment(substituted).exact_hypothesis
        if hypothesis and (hypothesis.intent.read_only or _has_slot_text(hypothesis, detokenize(text))):
            return [hypothesis]
    head_skills = {hypothesis.intent.skill for hypothesis in segmenter.analyze_segment(head).hypotheses}
    return [
        hypothesis
        for hypothesis in segmenter.analyze_segment(head + text).hypotheses
        if hypothesis.intent.has_required_phrase(detokenize(before + after))
        and (not head_skills or hypothesis.intent.skill in head_skills)
    ]


def _split_at_placeholder(head: Tokens) -> tuple[Tokens, Tokens]:
    """Return the tokens before and after the last placeholder, or `head` and `()` if it has none."""
    for index in reversed(range(1, len(head))):
        if length := count_prefix_tokens(slot_cues.INLINE_TEXT_PLACEHOLDER, head[index:]):
            return head[:index], head[index + length :]
    return head, ()


def _has_slot_text(hypothesis: IntentHypothesis, text: str) -> bool:
    """Return whether a free-text value comes from `text`, and not from the words of the command."""
    return _has_items(hypothesis) or any(
        isinstance(value, str) and value and text.startswith(value) for value in hypothesis.values.values()
    )


def _has_items(hypothesis: IntentHypothesis) -> bool:
    return any(isinstance(value, list) for value in hypothesis.values.values())
