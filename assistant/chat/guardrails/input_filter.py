"""Request classification. Only a probable request for an action or for live data is refused before generation."""

from dataclasses import dataclass
from enum import Enum

from assistant.chat.guardrails.classifier import SentenceClassifier
from assistant.embeddings.encoder import EncodedSentence, Encoder
from assistant.language.en import request_cues
from assistant.language.en.fillers import strip_request_prefix
from assistant.language.en.lexicon import is_question

CLASSIFIER_NAME = "request_types"
MAX_ANALYZED_CHARS = 600  # Classification and retrieval read only this prefix of an utterance.
_COMMAND_LABEL = "command"  # A request that a built-in skill serves.
_REFUSAL_THRESHOLD = 0.6
_DOUBT_THRESHOLD = 0.15
_CERTAIN_TASK_THRESHOLD = 0.8
_MIN_CERTAIN_TASK_WORDS = 7  # "Make a new list" is a task and a command alike.
_REVISION_PRIOR = 4  # After a task, "change the time to five" is this many times likelier to be a task.


class RequestType(Enum):
    INFORMATION = "question"
    TASK = "task"  # Asks for a text: a draft, a plan, code, or a revision of one.
    CONVERSATION = "statement"
    ACTION = "action"
    REALTIME_DATA = "live"  # Requires an account, a sensor or the internet.
    ARITHMETIC = "arithmetic"  # A bare sum that the math skill could not parse; an LLM answer would be unreliable.


_TEXT_TYPES = (RequestType.INFORMATION, RequestType.TASK, RequestType.CONVERSATION)
_UNSERVED_TYPES = (RequestType.ACTION, RequestType.REALTIME_DATA)


@dataclass(frozen=True)
class ClassifiedRequest:
    sentence: EncodedSentence
    type: RequestType
    suspected_type: RequestType | None = None  # ACTION or REALTIME_DATA, if too improbable for a refusal.


def classify_request(encoder: Encoder, text: str, follows_task: bool = False) -> ClassifiedRequest:
    sentence = encode_request(encoder, text)
    if request_cues.is_bare_arithmetic(text[:MAX_ANALYZED_CHARS]):
        return ClassifiedRequest(sentence, RequestType.ARITHMETIC)
    probabilities = _predict_probabilities(sentence, follows_task)
    del probabilities[_COMMAND_LABEL]  # The NLU has ruled a command out.
    text_type, unserved_type = (
        max(types, key=lambda request_type: probabilities[request_type.value])
        for types in (_TEXT_TYPES, _UNSERVED_TYPES)
    )
    unserved_probability = sum(probabilities[request_type.value] for request_type in _UNSERVED_TYPES)
    unserved_probability /= sum(probabilities.values())
    if unserved_probability >= _REFUSAL_THRESHOLD:
        return ClassifiedRequest(sentence, unserved_type)
    if follows_task and text_type is RequestType.INFORMATION and not is_question(text):
        text_type = RequestType.TASK  # A fragment, such as "less stiff".
    return ClassifiedRequest(sentence, text_type, unserved_type if unserved_probability >= _DOUBT_THRESHOLD else None)


def is_certain_task(encoder: Encoder, text: str, follows_task: bool = False) -> bool:
    """Return whether `text` so clearly asks for a text that an incomplete command must not claim it."""
    sentence = encode_request(encoder, text)
    probability = _predict_probabilities(sentence, follows_task)[RequestType.TASK.value]
    return len(sentence.words) >= _MIN_CERTAIN_TASK_WORDS and probability >= _CERTAIN_TASK_THRESHOLD


def encode_request(encoder: Encoder, text: str) -> EncodedSentence:
    return encoder.encode_sentence(strip_request_prefix(text[:MAX_ANALYZED_CHARS]))


def _predict_probabilities(sentence: EncodedSentence, follows_task: bool) -> dict[str, float]:
    weights = SentenceClassifier.load(CLASSIFIER_NAME).predict_probabilities(sentence)
    weights[RequestType.TASK.value] *= _REVISION_PRIOR if follows_task else 1
    total_weight = sum(weights.values())
    return {label: weight / total_weight for label, weight in weights.items()}
