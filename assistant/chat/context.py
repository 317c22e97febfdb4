"""The LLM's message history, which is prefilled before each turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from assistant.language.en.chat_prompts import PRIMER
from assistant.language.en.lexicon import compute_stem_coverage, extract_stems
from assistant.llm.base import GenerationRequest, Message
from assistant.text.sentences import split_sentences
from assistant.text.tokens import normalize_words

_CHARS_PER_TOKEN = 3  # Between English prose (4) and code (2.5).
# On a CPU, 600 tokens of history slow every later token by a quarter, and so delay the first sound.
_CPU_SPEECH_HISTORY_CHARS = 1500
_WRITTEN_CONTEXT_TURNS = 4  # A written turn keeps the full budget in force for this many turns.
_MAX_ARCHIVE_UTTERANCES = 200
_MAX_ARCHIVED_CHARS = 300
_MIN_REPEATED_REPLY_WORDS = 5
_MAX_BACKLOG_CHARS = 2400
_MIN_UNTERMINATED_REPLY_WORDS = 8
_TURN_OVERHEAD_CHARS = 40  # The chat template adds about ten tokens to each turn.


class HistoryTurn(NamedTuple):
    utterance: str
    reply: str
    is_skill_reply: bool = False
    is_written: bool = False  # The turn was typed, or its reply is a text that the user may ask to revise.


class HistoryBudget(NamedTuple):
    max_chars: int
    max_speech_chars: int  # Applies while no recent turn `is_written`.


def select_history_budget(context_tokens: int, has_fast_prefill: bool) -> HistoryBudget:
    """Give the history 60% of the model's context. The rest is for the next request and its reply."""
    max_chars = context_tokens * _CHARS_PER_TOKEN * 3 // 5
    return HistoryBudget(max_chars, max_chars if has_fast_prefill else min(max_chars, _CPU_SPEECH_HISTORY_CHARS))


@dataclass(frozen=True)
class Conversation:
    turns: tuple[HistoryTurn, ...] = ()
    summary: str = ""
    backlog: tuple[HistoryTurn, ...] = ()  # Removed from `turns`, and not yet summarized.
    archive: tuple[str, ...] = ()  # The distinct utterances that were removed from `turns`, oldest first.

    def append_turn(self, turn: HistoryTurn, budget: HistoryBudget) -> Conversation:
        """Append `turn`, moving the oldest turns to `backlog` and `archive` if the history exceeds `budget`.

        Changing the start of the history invalidates the KV cache, so it is truncated rarely and in large blocks.
        """
        is_written = any(item.is_written for item in (*self.turns[-_WRITTEN_CONTEXT_TURNS:], turn))
        max_chars = budget.max_chars if is_written else budget.max_speech_chars
        utterance = _truncate_middle(turn.utterance, max(max_chars // 3, max_chars - len(turn.reply) - max_chars // 8))
        reply = _truncate_middle(turn.reply, max_chars - len(utterance) - _TURN_OVERHEAD_CHARS)
        turns = (*self.turns, turn._replace(utterance=utterance, reply=reply))
        if _count_chars(turns) <= max_chars:
            return replace(self, turns=turns)
        retained_turns = _take_latest_turns(turns, max_chars * 2 // 5)
        removed_turns = tuple(
            item._replace(utterance=_truncate_middle(item.utterance, _MAX_ARCHIVED_CHARS), reply="")
            for item in turns[: -len(retained_turns)]
        )
        archive = dict.fromkeys([*self.archive, *(item.utterance for item in removed_turns if not item.is_skill_reply)])
        return replace(
            self,
            turns=retained_turns,
            backlog=_take_latest_turns(self.backlog + removed_turns, _MAX_BACKLOG_CHARS),
            archive=tuple(archive)[-_MAX_ARCHIVE_UTTERANCES:],
        )

    def replace_last_reply(self, prompt: str, reply: str) -> Conversation:
        """Make `reply` the reply to `prompt`, which is the last turn unless it was refused."""
        is_recorded = (
            bool(self.turns) and self.turns[-1].utterance[:_MAX_ARCHIVED_CHARS] == prompt[:_MAX_ARCHIVED_CHARS]
        )
        last_turn = self.turns[-1] if is_recorded else HistoryTurn(prompt, "")
        return replace(self, turns=(*self.turns[: -1 if is_recorded else None], last_turn._replace(reply=reply)))

    def remove_quotations(self, is_quotation: Callable[[str], bool]) -> Conversation:
        """Remove the turns that quote deleted text, and the summary, which may paraphrase it."""

        def filter_turns(turns: tuple[HistoryTurn, ...]) -> tuple[HistoryTurn, ...]:
            return tuple(turn for turn in turns if not (is_quotation(turn.utterance) or is_quotation(turn.reply)))

        archive = tuple(utterance for utterance in self.archive if not is_quotation(utterance))
        return Conversation(filter_turns(self.turns), "", filter_turns(self.backlog), archive)

    def covers_question(self, question: str) -> bool:
        """Return whether the history mentions the subject of `question`.

        Any non-empty history covers a question without a subject, such as "What did I just say?".
        """
        subject_stems = extract_stems(question) - extract_stems("ask asked last question first earlier talking")
        history_text = " ".join([self.summary, *(f"{turn.utterance} {turn.reply}" for turn in self.turns)])
        return compute_stem_coverage(subject_stems, history_text) > 0.5 if subject_stems else bool(self.turns)

    def build_summary_request(self) -> GenerationRequest:
        # Only the utterances are summarized: later turns depend on them, whereas replies can be regenerated.
        source_text = "\n".join([self.summary, *(f"User: {turn.utterance}" for turn in self.backlog)]).strip()
        instruction = (
            "Summarise in two sentences what the user said about themselves and asked about. Keep names and numbers."
        )
        messages = (
            Message("system", "You write short, faithful summaries."),
            Message("user", f"{source_text}\n\n{instruction}"),
        )
        return GenerationRequest(messages, 80, response_prefix="The user", preserve_kv_cache=True)

    def apply_summary(self, summary: str) -> Conversation:
        complete_sentences = [sentence for sentence in split_sentences(summary) if sentence[-1] in '.!?"']
        return replace(self, summary=" ".join(complete_sentences) or summary, backlog=())

    def build_messages(self, system_prompt: str, user_prompt: str, with_primer: bool = False) -> tuple[Message, ...]:
        if self.summary:
            system_prompt += f"\nEarlier in this conversation: {self.summary}"
        messages = [Message("system", system_prompt)]
        for question, answer in PRIMER if with_primer else ():
            messages += [Message("user", question, is_primer=True), Message("assistant", answer, is_primer=True)]
        notes = ""
        repeated_replies = _find_repeated_replies(self.turns)
        for utterance, full_reply, is_skill_reply, is_written in self.turns:
            reply = "" if full_reply in repeated_replies else full_reply
            is_truncated = len(reply.split()) < _MIN_UNTERMINATED_REPLY_WORDS and not reply.endswith((".", "!", "?"))
            # A small model imitates its earlier messages, so terse skill replies and truncated replies become notes.
            if is_skill_reply or not reply or (is_truncated and not is_written):
                notes += f'(I said "{utterance}" and you said "{reply}")\n' if reply else f'(I said "{utterance}")\n'
            else:
                messages += [Message("user", notes + utterance), Message("assistant", reply)]
                notes = ""
        return (*messages, Message("user", notes + user_prompt))


def _find_repeated_replies(turns: tuple[HistoryTurn, ...]) -> set[str]:
    """Return the chat replies that two different utterances received. A model that is shown them repeats them again."""
    replies_by_words: dict[str, dict[str, str]] = {}
    for turn in turns:
        if not turn.is_skill_reply and len(turn.reply.split()) >= _MIN_REPEATED_REPLY_WORDS:
            replies_by_words.setdefault(normalize_words(turn.reply), {})[normalize_words(turn.utterance)] = turn.reply
    return {reply for replies in replies_by_words.values() if len(replies) > 1 for reply in replies.values()}


def _count_chars(turns: tuple[HistoryTurn, ...]) -> int:
    return sum(len(turn.utterance) + len(turn.reply) + _TURN_OVERHEAD_CHARS for turn in turns)


def _take_latest_turns(turns: tuple[HistoryTurn, ...], max_chars: int) -> tuple[HistoryTurn, ...]:
    while len(turns) > 1 and _count_chars(turns) > max_chars:
        turns = turns[1:]
    return turns


def _truncate_middle(text: str, max_chars: int) -> str:
    """Remove the middle of `text`, at word boundaries, if it exceeds `max_chars`."""
    if len(text) <= max_chars:
        return text
    return f"{text[: max_chars // 2].rpartition(' ')[0]} {text[-max_chars // 2 :].partition(' ')[2]}"
