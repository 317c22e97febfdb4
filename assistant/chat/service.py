"""Open-domain replies. The conversation's state belongs to the caller's `ChatStateStore`."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from assistant.chat import skill_prompts, state_updates
from assistant.chat.attachment import Attachment, plan_attachment_response
from assistant.chat.citations import reject_invented_citation
from assistant.chat.context import HistoryBudget, select_history_budget
from assistant.chat.deletion_monitor import DeletionMonitor
from assistant.chat.foreign_router import plan_foreign_response
from assistant.chat.guardrails.input_filter import RequestType, classify_request
from assistant.chat.guardrails.multilingual import load_guardrails
from assistant.chat.guardrails.output_filter import ACTION_REFUSAL, discard_primer_echo, mark_model_refusal
from assistant.chat.guardrails.runaway import stop_runaway_generation
from assistant.chat.personas import BUILT_IN_PERSONAS, build_system_prompt, find_selected_persona
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import MODEL_UNAVAILABLE_REPLIES, ReplyStream, ResponseDraft
from assistant.chat.router import NOTHING_TO_RETRY_REPLY, ResponseRouter
from assistant.chat.spoken_form import truncate_prose
from assistant.chat.state import ChatExchange, ChatState, ChatStateStore
from assistant.dialogue.preferences import load_preferences
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.errors import HarkenError
from assistant.events import EventCallback, Notice, Prompt, TurnResult
from assistant.feedback.reranker import PreferenceRanker
from assistant.language.en import chat_prompts
from assistant.language.multilingual.detection import is_foreign_text, load_language_identifier
from assistant.llm.base import Message, ModelUnavailableError
from assistant.llm.manager import LanguageModelManager
from assistant.llm.suspension import Suspension
from assistant.retrieval.document_indexer import DocumentIndexer
from assistant.retrieval.memory import MemoryStore
from assistant.retrieval.notes import get_note_search
from assistant.runtime.job import Job
from assistant.runtime.threads import start_daemon_thread
from assistant.settings.languages import ENGLISH
from assistant.settings.schema import Settings
from assistant.storage.collections import Store

_INDEXING_PAUSE_SECONDS = 4.0  # Any sign of a turn keeps document indexing off the cores for this long.
_MAX_PREVIOUS_ATTEMPTS = 8  # A retry must differ from this many earlier replies.


class ChatService:
    """Thread-safe."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        encoder: Encoder,
        memory: MemoryStore,
        ranker: PreferenceRanker,
        models: LanguageModelManager,
        state_store: ChatStateStore,
        clock: Callable[[], datetime],
        emit: EventCallback,
    ) -> None:
        self._settings = settings.chat
        self._language = settings.models.language
        self._store = store
        self._encoder = encoder
        self._memory = memory
        self._notes = get_note_search(store, encoder)
        self._ranker = ranker
        self._models = models
        self._state_store = state_store
        self._clock = clock
        self._emit = emit
        self._index_directory = store.path.parent if store.path else None
        self._router = self._build_router()
        self.documents = self._build_indexer()
        self.deletion_monitor = DeletionMonitor(store, memory)

    @property
    def voice(self) -> str | None:
        """The persona's voice, if it has its own."""
        return self._router.persona.voice or None

    def get_fixed_replies(self) -> list[str]:
        return [ACTION_REFUSAL, "You're welcome.", "Hello!", "How can I help?", chat_prompts.STORY_OPENING]

    def apply_settings(self, settings: Settings) -> None:
        old, new = self._settings, settings.chat
        self._settings = new
        if self._language != settings.models.language:
            self._language = settings.models.language
            start_daemon_thread(self._warm_up_foreign_models)
        if (old.persona, old.personas, old.remote.address) != (new.persona, new.personas, new.remote.address):
            self._router = self._build_router()
            start_daemon_thread(self._router.warm_up)
        if old.folders != new.folders:
            self.documents.close()
            self.documents = self._build_indexer()
        self.prefill_prompt()

    def warm_up(self) -> None:
        """Build the router's classifiers, then wait for the local LLM to load and to evaluate the prompt's prefix."""
        self._router.warm_up()
        self._warm_up_foreign_models()
        if self._models.local.wait_until_ready() and (job := self.prefill_prompt()):
            with contextlib.suppress(HarkenError):
                job.result()

    def classify_request(self, text: str) -> tuple[EncodedSentence, RequestType]:
        request = classify_request(self._encoder, text)
        return request.sentence, request.type

    def generate_reply(
        self, utterance: str, state: ChatState, is_typed: bool = False, attachment: Attachment | None = None
    ) -> ReplyStream:
        exchange = ChatExchange(utterance.strip(), "", state, is_typed=is_typed, attachment=attachment)
        return self._start_reply(exchange, replaced_exchange=None)

    def regenerate_reply(self, state: ChatState) -> ReplyStream:
        """Return a different reply to the prompt of `state.last_exchange`."""
        if (last := state.last_exchange) is None:
            return ReplyStream([NOTHING_TO_RETRY_REPLY], kind=ReplyKind.REFUSAL)
        attempts = (*last.previous_attempts, last.reply) if last.is_answer else last.previous_attempts
        return self._start_reply(replace(last, reply="", previous_attempts=attempts[-_MAX_PREVIOUS_ATTEMPTS:]), last)

    def run_skill_prompt(self, prompt: Prompt) -> ReplyStream:
        return skill_prompts.run_skill_prompt(self._models.model, prompt)

    def preview_reply(self, exchange: ChatExchange) -> str:
        """Return the reply that the prompt of `exchange` would now get without the LLM."""
        return self._router.plan_response(exchange.prompt, exchange.prior_state, self.documents).text

    def record_turn(self, state: ChatState, result: TurnResult, stream: ReplyStream | None) -> ChatState:
        """Return the state after a finished turn, and tell the memory skill which memory "that" now refers to."""
        state = state_updates.apply_turn(state, result, stream, self._select_history_budget())
        self._memory.last_retrieved_id = state.retrieved_memory_id
        return state

    def restore_turns(self, state: ChatState, results: Sequence[TurnResult]) -> ChatState:
        state = state_updates.restore_turns(state, results, self._select_history_budget())
        return self.deletion_monitor.remove_trashed_text(state)

    def on_conversation_reset(self) -> None:
        self._memory.last_retrieved_id = None
        self.prefill_prompt()

    def prefill_prompt(self, partial_utterance: str = "") -> Job[None] | None:
        """Have the local LLM evaluate the conversation, and the start of the next utterance, ahead of the turn."""
        if partial_utterance:
            self.documents.defer_indexing(_INDEXING_PAUSE_SECONDS)
        return self._prefill_state(self._state_store.get_chat_state(), partial_utterance.strip().rstrip(".?!,"))

    def prefill_after_turn(self, result: TurnResult, stream: ReplyStream | None) -> None:
        """Have the local LLM evaluate the conversation as it will be if the user hears all of the turn's reply."""
        state = self._state_store.get_chat_state()
        self._prefill_state(state_updates.apply_turn(state, result, stream, self._select_history_budget()))

    def suspend_llm(self) -> Suspension:
        """Free the CPU cores: defer indexing, and suspend the local model until release or for at most a second."""
        self.documents.defer_indexing(_INDEXING_PAUSE_SECONDS)
        return self._models.local.suspend()

    def summarize_backlog(self) -> None:
        """Start folding the turns that were cut from the context into its summary. Any turn cancels that."""
        conversation = self._state_store.get_chat_state().conversation
        if not conversation.backlog:
            return
        try:
            job = self._models.local.generate_text(conversation.build_summary_request(), background=True)
        except ModelUnavailableError:
            return

        def store_summary() -> None:
            with contextlib.suppress(HarkenError):
                summarized = conversation.apply_summary("".join(job))
                if not job.cancelled:
                    self._state_store.update_chat_state(
                        lambda state: (
                            replace(state, conversation=summarized) if state.conversation is conversation else state
                        )
                    )
                    self.prefill_prompt()

        start_daemon_thread(store_summary)

    def close(self) -> None:
        self.documents.close()

    def _select_history_budget(self) -> HistoryBudget:
        return select_history_budget(self._models.context_tokens, self._models.has_fast_prefill)

    def _prefill_state(self, state: ChatState, partial_utterance: str = "") -> Job[None] | None:
        try:
            return self._models.local.prefill_prompt(self._build_messages(state, partial_utterance))
        except ModelUnavailableError:
            return None

    def _start_reply(self, exchange: ChatExchange, replaced_exchange: ChatExchange | None) -> ReplyStream:
        self.documents.defer_indexing(_INDEXING_PAUSE_SECONDS)
        try:
            if exchange.attachment:
                plan = plan_attachment_response(exchange.prompt, exchange.attachment, exchange.prior_state)
            elif is_foreign_text(exchange.prompt, self._language):
                plan = plan_foreign_response(exchange, self._language, load_guardrails(emit=self._emit))
            else:
                plan = self._router.plan_response(
                    exchange.prompt, exchange.prior_state, self.documents, exchange.previous_attempts, exchange.is_typed
                )
        except Exception as error:
            return ReplyStream.from_error(error)
        draft = ResponseDraft(exchange, plan, replaced_exchange)
        return self._generate_llm_reply(draft) if plan.llm_prompt else ReplyStream.from_draft(draft)

    def _warm_up_foreign_models(self) -> None:
        if self._language != ENGLISH:
            load_language_identifier(self._language)
            with contextlib.suppress(HarkenError):  # If the error persists, the first reply reports it.
                load_guardrails(emit=self._emit).predict_request_types("Ready.")

    def _generate_llm_reply(self, draft: ResponseDraft) -> ReplyStream:
        plan, length_profile = draft.plan, draft.plan.next_state.length_profile
        messages = self._build_messages(draft.exchange.prior_state, plan.llm_prompt, length_profile.is_artifact)
        request = length_profile.build_request(messages)
        try:
            stream = self._models.model.generate_text(plan.retry_constraints.apply_to_request(request))
        except ModelUnavailableError as error:
            # A document's own sentence is always usable; a scripted reply only if no model is about to be ready.
            if not (plan.text and (plan.sources or error.status in ("off", "failed"))):
                plan = replace(plan, text=MODEL_UNAVAILABLE_REPLIES[error.status], kind=ReplyKind.FAILURE)
            return ReplyStream.from_draft(replace(draft, plan=plan))
        draft = replace(draft, plan=replace(plan, is_repeat=False))  # Only the unused fallback text was a repeat.
        deltas = stop_runaway_generation(stream)
        if self._models.needs_primer:
            deltas = discard_primer_echo(deltas)
        if length_profile.max_words:
            deltas = truncate_prose(max(length_profile.max_words, plan.retry_constraints.min_words), deltas)
        reply = plan.output_filter(deltas)
        if self.documents.directories and not plan.sources:
            reply = reject_invented_citation(reply)
        return ReplyStream(
            reply if length_profile.is_artifact else mark_model_refusal(reply), stream.cancel, draft=draft
        )

    def _build_messages(self, state: ChatState, user_prompt: str, is_task: bool = False) -> tuple[Message, ...]:
        # With no history, "make it more formal" would revise the primer.
        with_primer = self._models.needs_primer and (bool(state.conversation.turns) or not is_task)
        system_prompt = build_system_prompt(self._router.persona, load_preferences(self._store))
        return state.conversation.build_messages(system_prompt, user_prompt, with_primer)

    def _build_router(self) -> ResponseRouter:
        persona = find_selected_persona(self._settings)
        if persona is None:
            self._emit(Notice(f"There is no persona called {self._settings.persona}, so Harken is itself.", "warning"))
        return ResponseRouter(
            persona or BUILT_IN_PERSONAS[0],
            self._memory,
            self._notes,
            self._ranker,
            self._encoder,
            self._clock,
            lambda: load_preferences(self._store).name,
            may_prompt_with_memories=not self._settings.remote.address,
        )

    def _build_indexer(self) -> DocumentIndexer:
        return DocumentIndexer(self._settings.folders, self._index_directory, self._encoder, self._emit)
