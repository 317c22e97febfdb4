"""Feedback-based selection of one turn's reply among candidates that need no generation."""

from collections.abc import Callable, Sequence

from assistant.chat.retry_constraints import RetryConstraints
from assistant.chat.state import ChatState
from assistant.feedback.reranker import PreferenceRanker

_MAX_REJECTED_REPLIES = 3  # Each rejected reply adds penalized words; too many leave the model no usable vocabulary.


class ResponseSelector:
    def __init__(
        self,
        ranker: PreferenceRanker,
        state: ChatState,
        prompt: str,
        previous_attempts: tuple[str, ...],
        is_small_talk: bool,
    ) -> None:
        self.state = state
        self._ranker = ranker
        self._prompt = prompt
        self._previous_attempts = previous_attempts
        self._records = ranker.find_records(state.feedback_context, prompt, is_context_free=is_small_talk)
        self._rejected_replies = [record.reply for record in self._records if record.is_rejected]

    @property
    def retry_constraints(self) -> RetryConstraints:
        replies = tuple(dict.fromkeys([*self._rejected_replies[-_MAX_REJECTED_REPLIES:], *self._previous_attempts]))
        return RetryConstraints(replies, is_disputed=any(record.verdict == "bad" for record in self._records))

    def was_tried(self, reply: str) -> bool:
        # Match by prefix: only the played part of an interrupted reply is recorded.
        return reply.startswith(self._previous_attempts)

    def select_candidate(self, candidates: Sequence[str], turn_index: int = 0) -> str:
        """Select a candidate, preferring untried and unrejected ones. Without feedback, rotate by `turn_index`."""
        untried_candidates = [candidate for candidate in candidates if not self.was_tried(candidate)] or candidates
        eligible_candidates = [
            candidate for candidate in untried_candidates if candidate not in self._rejected_replies
        ] or untried_candidates
        return self._ranker.select_response(self.state.feedback_context, self._prompt, eligible_candidates, turn_index)

    def find_user_override(self, is_acceptable: Callable[[str], bool], include_liked: bool) -> str | None:
        """Return the user's latest rewrite for this prompt, or None.

        With `include_liked`, fall back to a liked reply if the user also rejected another reply to the prompt.
        """
        usable_records = [
            record for record in self._records if not self.was_tried(record.reply) and is_acceptable(record.reply)
        ]
        if rewrites := [record.reply for record in usable_records if record.verdict == "written"]:
            return rewrites[-1]
        liked_replies = [record.reply for record in usable_records if record.verdict == "good"]
        return (
            self.select_candidate(liked_replies, self.state.turn_index)
            if liked_replies and include_liked and self._rejected_replies
            else None
        )
