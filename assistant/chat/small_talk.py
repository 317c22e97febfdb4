"""Retrieval-based replies to small talk such as greetings and thanks, without generation (after XiaoIce)."""

import tomllib
from dataclasses import dataclass

from pydantic import TypeAdapter

from assistant.chat.affect import Tone
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.language.en import chat_cues
from assistant.language.en.resources import DATA_DIRECTORY
from assistant.settings.chat_schema import Persona
from assistant.text.tokens import normalize_words, split_words

# One extra word ("hello in French") barely changes the embedding, so the lower threshold allows no extra words.
_MIN_SIMILARITY = 0.9
_MIN_SIMILARITY_WITHOUT_EXTRA_WORDS = 0.62


@dataclass(frozen=True)
class SmallTalkTopic:
    heard: tuple[str, ...]
    replies: dict[Tone, tuple[str, ...]]


class SmallTalkRetriever:
    def __init__(self, persona: Persona, encoder: Encoder) -> None:
        self._persona_name = persona.name
        document = tomllib.loads((DATA_DIRECTORY / "small_talk.toml").read_text("utf-8"))
        topics = TypeAdapter(list[SmallTalkTopic]).validate_python(document["topics"])
        # A persona exchange replaces the shared topic that contains its utterance, if any.
        for exchange in persona.exchanges:
            matching_topics = [
                topic for topic in topics if split_words(exchange.heard) in map(split_words, topic.heard)
            ]
            topics = [topic for topic in topics if topic not in matching_topics]
            topics.append(
                SmallTalkTopic(
                    matching_topics[0].heard if matching_topics else (exchange.heard,), {"plain": (exchange.reply,)}
                )
            )
        self._topics_by_words = {tuple(split_words(utterance)): topic for topic in topics for utterance in topic.heard}
        self._topics = [topic for topic in topics for _ in topic.heard]
        self._vectors = encoder.encode([normalize_words(utterance) for topic in topics for utterance in topic.heard])

    def find_replies(self, text: str, vector: FloatArray, tone: Tone, user_name: str) -> list[str]:
        query_words = [word for word in split_words(text) if word not in split_words(self._persona_name)]
        topic = (
            self._topics_by_words.get(tuple(query_words))
            or self._topics_by_words.get(_remove_fillers(query_words))
            or self._find_nearest_topic(query_words, vector)
        )
        if topic is None:
            return []
        vocative = f", {user_name}" if user_name else ""
        return [
            reply.replace("{name}", self._persona_name).replace("{user}", vocative)
            for reply in topic.replies.get(tone, topic.replies["plain"])
        ]

    def _find_nearest_topic(self, query_words: list[str], vector: FloatArray) -> SmallTalkTopic | None:
        similarities = self._vectors @ vector
        topic = self._topics[similarities.argmax()]
        extra_words = set(query_words) - {*split_words(" ".join(topic.heard)), *chat_cues.SMALL_TALK_FILLERS}
        is_similar = similarities.max() >= (_MIN_SIMILARITY if extra_words else _MIN_SIMILARITY_WITHOUT_EXTRA_WORDS)
        return topic if is_similar and not extra_words & chat_cues.MEANING_CHANGING_WORDS else None


def _remove_fillers(query_words: list[str]) -> tuple[str, ...]:
    return tuple(word for word in query_words if word not in chat_cues.SMALL_TALK_FILLERS)
