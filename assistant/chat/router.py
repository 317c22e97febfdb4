"""Selects the source of a reply: small talk, a memory, a document, the ELIZA script, the LLM or a refusal."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from assistant.chat import eliza
from assistant.chat.candidate_selector import ResponseSelector
from assistant.chat.document_answers import plan_document_response, plan_not_found_response
from assistant.chat.guardrails.input_filter import MAX_ANALYZED_CHARS, ClassifiedRequest, RequestType, classify_request
from assistant.chat.guardrails.output_filter import ACTION_REFUSAL, ClaimDetector, filter_action_claims
from assistant.chat.length_policy import select_length_profile
from assistant.chat.recall import find_related_utterances
from assistant.chat.reply_kind import ReplyKind
from assistant.chat.response import ResponsePlan
from assistant.chat.small_talk import SmallTalkRetriever
from assistant.chat.state import ChatState
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.errors import HarkenError
from assistant.feedback.reranker import PreferenceRanker
from assistant.language.en import chat_prompts, request_cues
from assistant.language.en.document_cues import format_note_reply, refers_to_documents
from assistant.language.en.feedback_acts import FeedbackAct, parse_feedback_act
from assistant.language.en.lexicon import (
    extract_stems,
    is_advice_request,
    is_personal_question,
    is_question,
    is_wh_question,
)
from assistant.retrieval.document_indexer import DocumentIndexer
from assistant.retrieval.memory import MemoryStore
from assistant.retrieval.notes import NoteSearch
from assistant.settings.chat_schema import Persona
from assistant.text.sentences import split_sentences
from assistant.text.tokens import split_words

NOTHING_TO_RETRY_REPLY = "Please tell me once more what you'd like."
_NO_ALTERNATIVE_REPLY = "I have no other answer."
_REFUSALS = {
    RequestType.ACTION: ACTION_REFUSAL,
    RequestType.REALTIME_DATA: "Sorry, I can't look that up.",
    RequestType.ARITHMETIC: "I can't work that sum out as you put it, and I'd "
    "rather not guess. If it's long, try it in parts.",
}
# For feedback acts that do not follow a chat reply.
_OUT_OF_CONTEXT_REPLIES: dict[FeedbackAct | None, str] = {
    FeedbackAct.RETRY: NOTHING_TO_RETRY_REPLY,
    FeedbackAct.REWRITE: "I can take a rewrite only just after a reply in conversation.",
}
_DOUBT_NOTES: dict[RequestType | None, str] = {
    RequestType.ACTION: chat_prompts.NO_ACTIONS_NOTE,
    RequestType.REALTIME_DATA: chat_prompts.NO_LIVE_DATA_NOTE,
}
_SCRIPT_CANDIDATE_COUNT = 4
_MIN_MEMORY_SIMILARITY = 0.33  # Cosine similarity from which a memory is added to the LLM prompt.
_MAX_PROMPT_MEMORIES = 2
_FIRST_PERSON_WORDS = frozenset({"i", "me", "my", "we", "our"})


class ResponseRouter:
    """Planning has no side effects. The classifiers are built on first use, or by `warm_up`."""

    def __init__(
        self,
        persona: Persona,
        memory: MemoryStore,
        notes: NoteSearch,
        ranker: PreferenceRanker,
        encoder: Encoder,
        clock: Callable[[], datetime],
        get_user_name: Callable[[], str],
        may_prompt_with_memories: bool,  # False if a remote model would receive the prompt.
    ) -> None:
        self.persona = persona
        self._may_prompt_with_memories = may_prompt_with_memories
        self._memory = memory
        self._notes = notes
        self._ranker = ranker
        self._encoder = encoder
        self._clock = clock
        self._get_user_name = get_user_name

    def warm_up(self) -> None:
        with contextlib.suppress(HarkenError):  # If the error persists, the first reply reports it.
            self._notes.precompute_embeddings()
            for text in ("hello", "where did I park?"):
                self.plan_response(text, ChatState(), None)

    def plan_response(
        self,
        text: str,
        state: ChatState,
        indexer: DocumentIndexer | None,
        previous_attempts: tuple[str, ...] = (),
        is_typed: bool = False,
    ) -> ResponsePlan:
        """Plan the reply to `text`. For a retry, `previous_attempts` holds the replies that it should differ from."""
        next_state = replace(state.advance_turn(), affect=state.affect.apply_utterance(text[:MAX_ANALYZED_CHARS]))
        if crisis_reply := eliza.get_crisis_reply(text):
            return ResponsePlan(next_state, crisis_reply)
        if (feedback_act := parse_feedback_act(text)) in _OUT_OF_CONTEXT_REPLIES:
            return _plan_refusal(next_state, _OUT_OF_CONTEXT_REPLIES[feedback_act])
        request = classify_request(self._encoder, text, follows_task=state.length_profile.is_artifact)
        small_talk_replies = self._small_talk.find_replies(
            text[:MAX_ANALYZED_CHARS], request.sentence.semantic_vector, next_state.affect.tone, self._get_user_name()
        )
        selector = ResponseSelector(
            self._ranker, state, text, previous_attempts, is_small_talk=bool(small_talk_replies)
        )
        if small_talk_replies:
            reply = selector.select_candidate(small_talk_replies, state.turn_index)
            plan = ResponsePlan(next_state, reply, allows_user_override=True)
        else:
            plan = self._plan_default_response(text, request, selector, next_state, indexer, is_typed)
        if plan.allows_user_override:
            # A liked answer may be reused, but a liked joke or story should not be repeated.
            include_liked = bool(plan.llm_prompt) and not plan.next_state.length_profile.is_fiction
            is_acceptable = functools.partial(self._is_acceptable_override, plan.next_state)
            if override := selector.find_user_override(is_acceptable, include_liked):
                return ResponsePlan(plan.next_state, override)
        if plan.kind is ReplyKind.ANSWER and selector.was_tried(plan.text):
            plan = replace(plan, text=f"{_NO_ALTERNATIVE_REPLY} {plan.text}", is_repeat=True)
        if plan.allows_user_override or previous_attempts:
            plan = replace(plan, retry_constraints=selector.retry_constraints)
        return plan

    def _plan_default_response(
        self,
        text: str,
        request: ClassifiedRequest,
        selector: ResponseSelector,
        next_state: ChatState,
        indexer: DocumentIndexer | None,
        is_typed: bool,
    ) -> ResponsePlan:
        state = selector.state
        if self._asks_about_unexecuted_action(text, state):
            return _plan_refusal(next_state, "No, I haven't done that.")
        length_profile = select_length_profile(text, state.length_profile, request.type is RequestType.TASK, is_typed)
        if not length_profile.is_fiction and (
            grounded_plan := self._plan_grounded_response(
                text[:MAX_ANALYZED_CHARS], request.sentence, request.type, state, next_state, indexer
            )
        ):
            return grounded_plan
        if request.type is RequestType.REALTIME_DATA and self._find_related_utterances(text, request.sentence, state):
            # "When is my flight?" needs no live data if the user has just said.
            request = replace(request, type=RequestType.INFORMATION, suspected_type=RequestType.REALTIME_DATA)
        if request.type in _REFUSALS:
            return _plan_refusal(next_state, _REFUSALS[request.type])
        return self._plan_open_domain_response(
            text, request, selector, replace(next_state, length_profile=length_profile)
        )

    def _plan_grounded_response(
        self,
        text: str,
        sentence: EncodedSentence,
        request_type: RequestType,
        state: ChatState,
        next_state: ChatState,
        indexer: DocumentIndexer | None,
    ) -> ResponsePlan | None:
        """Answer from a memory, a document or a note; refuse if only those could answer but do not; else None."""
        is_interrogative = is_question(" ".join(sentence.words)) or text.endswith("?")
        mentions_documents = refers_to_documents(text)
        is_inquiry = is_wh_question(text) or (is_interrogative and request_type is not RequestType.ACTION)
        asks_for_fact = is_inquiry and not is_advice_request(text)
        if (
            asks_for_fact
            and not mentions_documents
            and (memory := self._memory.retrieve_memory(text, sentence.semantic_vector))
        ):
            return ResponsePlan(
                replace(next_state, retrieved_memory_id=memory.id), f"You told me {memory.second_person_text}."
            )
        if document_plan := plan_document_response(text, state.document_topic, next_state, indexer):
            return document_plan
        if (asks_for_fact or mentions_documents) and (note := self._notes.find_answer(text)):
            return ResponsePlan(next_state, format_note_reply(note.text))
        if refusal := plan_not_found_response(text, state.document_topic, next_state, indexer):
            return refusal
        if not is_inquiry:
            return None
        if is_personal_question(text) and self._is_beyond_conversation(text, sentence, request_type, state):
            return ResponsePlan(
                next_state,
                "I don't know. You haven't told me, and I can't look it up.",
                kind=ReplyKind.REFUSAL,
                allows_user_override=True,
            )
        return None

    def _plan_open_domain_response(
        self, text: str, request: ClassifiedRequest, selector: ResponseSelector, next_state: ChatState
    ) -> ResponsePlan:
        scripted_reply, length_profile = "", next_state.length_profile
        is_statement = request.type is RequestType.CONVERSATION and not is_question(text)
        if not length_profile.is_artifact and (is_statement or request_cues.is_opinion_question(text)):
            turn_indices = range(next_state.turn_index - 1, next_state.turn_index - 1 + _SCRIPT_CANDIDATE_COUNT)
            queues_by_reply = dict(
                eliza.generate_scripted_reply(
                    text[:MAX_ANALYZED_CHARS], next_state.affect.tone, next_state.script_queue, turn_index
                )
                for turn_index in turn_indices
            )
            scripted_reply = selector.select_candidate(list(queues_by_reply))
            next_state = replace(next_state, script_queue=queues_by_reply[scripted_reply])
            if self.persona.listener:
                return ResponsePlan(next_state, scripted_reply, allows_user_override=True)
        # Notes are appended after `text`, which may already be in the KV cache.
        notes = self._build_context_notes(text, request, next_state)
        hint = "" if is_statement else length_profile.hint
        plan = ResponsePlan(
            next_state,
            text=scripted_reply,
            llm_prompt=" ".join(filter(None, [text, hint, *notes])),
            allows_user_override=not notes,
        )
        may_be_action = request.suspected_type is RequestType.ACTION
        if length_profile.is_artifact and not may_be_action:
            return plan
        detector = ClaimDetector(self._encoder, next_state.executed_action_stems)
        output_filter = functools.partial(
            filter_action_claims,
            is_claim=detector.is_unsupported_claim,
            strict=may_be_action or request.type is RequestType.CONVERSATION,
            spares_quotation=length_profile.is_artifact or not may_be_action,
        )
        return replace(plan, output_filter=output_filter)

    def _build_context_notes(self, text: str, request: ClassifiedRequest, state: ChatState) -> list[str]:
        """Return the memories, the earlier utterances, the date and the limitation that are relevant to `text`."""
        notes, vector = [], request.sentence.semantic_vector
        if self._may_prompt_with_memories and _FIRST_PERSON_WORDS.intersection(split_words(text[:MAX_ANALYZED_CHARS])):
            matches = self._memory.find_similar(vector, _MIN_MEMORY_SIMILARITY)[:_MAX_PROMPT_MEMORIES]
            notes += [chat_prompts.MEMORY_NOTE.format(text=memory.text) for _, memory in matches]
        recalled_utterances = find_related_utterances(self._encoder, text, vector, state.conversation.archive)
        notes += [chat_prompts.RECALL_NOTE.format(text=utterance) for utterance in recalled_utterances]
        if request_cues.DATE_REFERENCE.search(text) and request.type is RequestType.INFORMATION:
            notes.append(chat_prompts.DATE_NOTE.format(now=self._clock()))
        if request.suspected_type in _DOUBT_NOTES:
            notes.append(_DOUBT_NOTES[request.suspected_type])
        return notes

    def _is_beyond_conversation(
        self, question: str, sentence: EncodedSentence, request_type: RequestType, state: ChatState
    ) -> bool:
        """Return whether neither the conversation nor `question` itself can hold the answer."""
        if request_type is RequestType.TASK or len(split_sentences(question)) > 1:
            return False
        is_covered = state.conversation.covers_question(question)
        return not (is_covered or self._find_related_utterances(question, sentence, state))

    def _find_related_utterances(self, text: str, sentence: EncodedSentence, state: ChatState) -> list[str]:
        conversation = state.conversation
        utterances = (
            *conversation.archive,
            *(turn.utterance for turn in conversation.turns if not turn.is_skill_reply),
        )
        return find_related_utterances(self._encoder, text, sentence.semantic_vector, utterances)

    def _is_acceptable_override(self, state: ChatState, reply: str) -> bool:
        detector = ClaimDetector(self._encoder, state.executed_action_stems)
        return state.length_profile.is_artifact or not detector.has_unsupported_claim(reply)

    def _asks_about_unexecuted_action(self, text: str, state: ChatState) -> bool:
        """Return whether `text` asks "did you ...?" about an action that the action log does not hold."""
        action = request_cues.extract_queried_action(text)
        action_stems = extract_stems(action)
        return (
            len(action_stems & state.executed_action_stems) * 2 <= len(action_stems)
            and bool(action_stems)
            and classify_request(self._encoder, action).type is RequestType.ACTION
        )

    @functools.cached_property
    def _small_talk(self) -> SmallTalkRetriever:
        return SmallTalkRetriever(self.persona, self._encoder)


def _plan_refusal(next_state: ChatState, text: str) -> ResponsePlan:
    return ResponsePlan(next_state, text, kind=ReplyKind.REFUSAL)
