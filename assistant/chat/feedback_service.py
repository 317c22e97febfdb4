"""Store the user's ratings and rewrites of chat replies, from the window's buttons or from the feedback skill."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from assistant.chat import state_updates
from assistant.chat.deletion_monitor import Eraser
from assistant.chat.state import ChatExchange, ChatStateStore
from assistant.errors import HarkenError
from assistant.events import TurnResult
from assistant.feedback.records import MAX_REWRITE_CHARS, FeedbackLabel, FeedbackRecord, FeedbackStore
from assistant.feedback.reranker import PreferenceRanker
from assistant.settings.schema import Settings

_RATINGS: dict[FeedbackLabel, bool] = {"good": True, "bad": False}
_IMPLICIT_LABELS = ("kept", "replaced")
_MAX_RECENT_EXCHANGES = 200  # Feedback on an older reply is stored without its context.


class FeedbackService:
    """Thread-safe. `preview_reply` returns the reply that an exchange's prompt would now get without the LLM."""

    def __init__(
        self,
        settings: Settings,
        feedback_store: FeedbackStore,
        ranker: PreferenceRanker,
        state_store: ChatStateStore,
        preview_reply: Callable[[ChatExchange], str],
        has_action_claim: Callable[[str], bool],
        clock: Callable[[], datetime],
    ) -> None:
        self._feedback_store = feedback_store
        self._ranker = ranker
        self._state_store = state_store
        self._preview_reply = preview_reply
        self._has_action_claim = has_action_claim
        self._clock = clock
        self._lock = threading.RLock()
        self._last_stored_ids: list[int] = []
        self._recent_exchanges: deque[tuple[str, ChatExchange]] = deque(maxlen=_MAX_RECENT_EXCHANGES)  # By utterance.
        self.apply_settings(settings)

    def apply_settings(self, settings: Settings) -> None:
        """Without the history, only explicit feedback is stored, and without the preceding turns."""
        self._keeps_history = settings.privacy.keep_history

    def get_rating(self, turn_result: TurnResult) -> bool | None:
        exchange = self._find_exchange(turn_result)
        records = (record for record in self._get_records(exchange).values() if record.reply == exchange.reply)
        return next((_RATINGS.get(record.verdict) for record in records), None)

    def set_rating(self, turn_result: TurnResult, is_positive: bool | None) -> None:
        """Rate the reply of `turn_result`. None removes its rating."""
        self._rate_exchange(self._find_exchange(turn_result), is_positive)

    def save_rewrite(self, turn_result: TurnResult, text: str) -> str:
        """Store `text` as the preferred reply, and return a sentence that says whether it will be used."""
        return self._rewrite_exchange(self._find_exchange(turn_result), text)

    def rate_last_reply(self, is_positive: bool) -> None:
        self._rate_exchange(self._get_last_exchange(), is_positive)

    def rewrite_last_reply(self, text: str) -> str:
        return self._rewrite_exchange(self._get_last_exchange(), text)

    def withdraw_last_feedback(self) -> None:
        exchange = self._get_last_exchange()
        self._feedback_store.remove(*self._last_stored_ids)
        self._replace_reply(exchange, exchange.reply)

    def record_exchange(self, utterance: str, exchange: ChatExchange, replaced: ChatExchange | None) -> None:
        """Keep `exchange` for later feedback. A retry that the user lets stand is preferred to the `replaced` reply."""
        with self._lock:
            self._recent_exchanges.append((utterance.strip(), exchange))
        is_new_answer = exchange.is_answer and not exchange.is_repeat
        if (
            self._keeps_history
            and is_new_answer
            and replaced
            and replaced.is_answer
            and replaced.reply != exchange.reply
        ):
            records = self._get_records(replaced).values()
            explicit_replies = {record.reply for record in records if record.verdict not in _IMPLICIT_LABELS}
            labels: dict[str, FeedbackLabel] = {replaced.reply: "replaced", exchange.reply: "kept"}
            self._store_labels(replaced, {reply: labels[reply] for reply in labels if reply not in explicit_replies})

    def erase_from_exchanges(self, erase: Eraser) -> None:
        """Drop the recent exchanges whose context `erase` would change."""
        with self._lock:
            kept = [item for item in self._recent_exchanges if erase(item[1].prior_state) is item[1].prior_state]
            self._recent_exchanges = deque(kept, maxlen=_MAX_RECENT_EXCHANGES)

    def _get_last_exchange(self) -> ChatExchange:
        if exchange := self._state_store.get_chat_state().last_exchange:
            return exchange
        raise HarkenError("I hadn't said anything yet.")

    def _find_exchange(self, turn_result: TurnResult) -> ChatExchange:
        utterance, reply = turn_result.heard.strip(), turn_result.reply.strip()
        with self._lock:
            candidates = [exchange for text, exchange in reversed(self._recent_exchanges) if text == utterance]
        exact_matches = [exchange for exchange in candidates if exchange.reply == reply]
        # An interrupted reply was recorded only as far as it was spoken.
        prefix_matches = [
            replace(item, reply=reply) for item in candidates if item.reply and reply.startswith(item.reply)
        ]
        return [*exact_matches, *prefix_matches, ChatExchange(utterance, reply)][0]

    def _rate_exchange(self, exchange: ChatExchange, is_positive: bool | None) -> None:
        self._store_labels(
            exchange, {exchange.reply: None if is_positive is None else "good" if is_positive else "bad"}
        )

    def _rewrite_exchange(self, exchange: ChatExchange, text: str) -> str:
        text = text.strip()
        if not text:
            raise HarkenError("I need the words that I should have said.")
        if len(text) > MAX_REWRITE_CHARS:
            raise HarkenError(f"A reply may have up to {MAX_REWRITE_CHARS:,} characters.")
        if text == exchange.reply:
            raise HarkenError("That is what I said.")
        if self._has_action_claim(text):
            raise HarkenError("I won't say that, since it claims or promises something that I haven't done.")
        with self._lock:
            old_labels = {record.reply: record.verdict for record in self._get_records(exchange).values()}
            labels: dict[str, FeedbackLabel | None] = {
                reply: None for reply, label in old_labels.items() if label == "written"
            }
            if exchange.reply and old_labels.get(exchange.reply) not in _RATINGS:
                labels[exchange.reply] = "replaced"
            self._store_labels(exchange, {**labels, text: "written"})
        self._replace_reply(exchange, text)
        return "Noted. I'll say that next time." if self._preview_reply(exchange) == text else "Noted."

    def _replace_reply(self, exchange: ChatExchange, reply: str) -> None:
        self._state_store.update_chat_state(lambda state: state_updates.replace_reply(state, exchange, reply))

    def _store_labels(self, exchange: ChatExchange, labels: Mapping[str, FeedbackLabel | None]) -> None:
        """Replace the label of each reply in `labels`. None removes it."""
        if "" in labels:
            raise HarkenError("I hadn't said anything yet.")
        context, now = exchange.feedback_context if self._keeps_history else (), self._clock()
        new_records = [
            FeedbackRecord(context, exchange.prompt, reply, label, now, self._serialize_features(exchange, reply))
            for reply, label in labels.items()
            if label
        ]
        with self._lock:
            old_ids = [record_id for record_id, record in self._get_records(exchange).items() if record.reply in labels]
            self._last_stored_ids = self._feedback_store.replace_records(old_ids, new_records)
        self._ranker.get_trained_model()  # Train now, so that no reply has to wait for it.

    def _serialize_features(self, exchange: ChatExchange, reply: str) -> str:
        features = self._ranker.extract_features(exchange.feedback_context, exchange.prompt, reply)
        return self._ranker.feature_extractor.serialize_features(features)

    def _get_records(self, exchange: ChatExchange) -> dict[int, FeedbackRecord]:
        return {
            record_id: record
            for record_id, record in self._feedback_store.get_records().items()
            if record.heard == exchange.prompt and record.context in (exchange.feedback_context, ())
        }
