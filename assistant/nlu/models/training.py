"""Train the intent classifier and the slot tagger from the examples, and cache them by fingerprint."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from assistant.embeddings.encoder import Encoder
from assistant.errors import HarkenError
from assistant.nlu.models import intent_classifier, out_of_scope, slot_tagger
from assistant.nlu.models.caching_encoder import CachingEncoder
from assistant.nlu.models.intent_classifier import IntentClassifier
from assistant.nlu.models.slot_tagger import PredictedSpan, SlotTagger, TaggedSentence
from assistant.nlu.schema import Intent
from assistant.nlu.slot_types import is_sentence_slot
from assistant.nlu.templates import SlotSpan, TemplateNodes
from assistant.runtime.threads import submit_daemon_task

log = logging.getLogger(__name__)

TRAINING_DATA_VERSION = 2  # Increment when the same examples generate different training sentences.
SAMPLES_PER_EXAMPLE = 4
MAX_SAMPLES_PER_INTENT = 110  # Limits only the variations: every example is sampled once.
MAX_CACHED_MODELS = 6
SENTENCE_CACHE_NAME = "sentences.npz"


@dataclass(frozen=True)
class NluModel:
    classifier: IntentClassifier
    tagger: SlotTagger

    @classmethod
    def train(cls, intents: Sequence[Intent], encoder: Encoder | CachingEncoder) -> Self:
        labels, sentences, tagged_sentences = [], [], []
        for intent in intents:
            samples = list(_generate_training_sentences(intent))
            for sentence, (_, slot_spans) in zip(
                encoder.encode_sentences(words for words, _ in samples), samples, strict=True
            ):
                labels.append(intent.name)
                sentences.append(sentence)
                if intent.annotated_slots:
                    tagged_sentences.append(
                        TaggedSentence(sentence, [PredictedSpan(*span) for span in slot_spans], (intent.name,))
                    )
        negative_examples = out_of_scope.load_out_of_scope_examples(encoder, sentences)
        labels += [out_of_scope.OUT_OF_SCOPE] * len(negative_examples)
        tagger_task = submit_daemon_task(lambda: SlotTagger.train(tagged_sentences), name="slot tagger training")
        return cls(IntentClassifier.train(sentences + negative_examples, labels), tagger_task.result())

    @classmethod
    def load_or_train(cls, intents: Sequence[Intent], encoder: Encoder, cache_directory: Path) -> Self:
        """Load the cached model, or train it. Concurrent callers are safe: writes are atomic and deterministic."""
        stem = cache_directory / _compute_fingerprint(intents, encoder)
        paths = stem.with_suffix(".classifier"), stem.with_suffix(".tagger")
        try:
            model = cls(IntentClassifier.load(paths[0]), SlotTagger.load(paths[1]))
        except HarkenError:
            caching_encoder = CachingEncoder(encoder, cache_directory / SENTENCE_CACHE_NAME)
            model = cls.train(intents, caching_encoder)
            caching_encoder.save_used_sentences()
            try:
                cache_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                model.classifier.save(paths[0])
                model.tagger.save(paths[1])
                _prune_cache(cache_directory)
            except OSError as error:
                log.warning("The trained model could not be cached: %s", error)
        else:
            with suppress(OSError):  # Pruning evicts by modification time.
                for path in paths:
                    path.touch()
        return model


def _compute_fingerprint(intents: Sequence[Intent], encoder: Encoder) -> str:
    hyperparameters = (
        TRAINING_DATA_VERSION,
        SAMPLES_PER_EXAMPLE,
        MAX_SAMPLES_PER_INTENT,
        intent_classifier.VERSION,
        slot_tagger.VERSION,
    )
    examples = [(intent.name, intent.examples) for intent in intents if intent.examples]
    cache_key = hyperparameters, encoder.fingerprint, out_of_scope.compute_fingerprint(), examples
    return hashlib.sha256(repr(cache_key).encode()).hexdigest()[:20]


def _prune_cache(cache_directory: Path) -> None:
    paths = [path for path in cache_directory.iterdir() if path.name != SENTENCE_CACHE_NAME]
    for path in sorted(paths, key=lambda path: -path.stat().st_mtime)[2 * MAX_CACHED_MODELS :]:
        path.unlink(missing_ok=True)


def _generate_training_sentences(intent: Intent) -> Iterator[tuple[list[str], list[SlotSpan]]]:
    """Yield each example's first expansion, then variations that swap slot values between examples."""
    rng = Random(intent.name)
    values: dict[str, list[TemplateNodes]] = defaultdict(list)
    for template in intent.templates:
        for node in template.iter_slot_nodes():
            values[node.slot].append(node.value)
    yield from _generate_topic_variants(intent, rng)
    seen_sentences: set[tuple[str, ...]] = set()
    for round_index in range(SAMPLES_PER_EXAMPLE):
        for template in intent.templates:
            if round_index and len(seen_sentences) >= MAX_SAMPLES_PER_INTENT:
                return
            # Swap values only in odd rounds, because some values suit only their own template.
            words, slot_spans = template.sample_sentence(
                rng if round_index else None, values if round_index % 2 else {}
            )
            if words and tuple(words) not in seen_sentences:
                seen_sentences.add(tuple(words))
                yield words, slot_spans


def _generate_topic_variants(intent: Intent, rng: Random) -> Iterator[tuple[list[str], list[SlotSpan]]]:
    """Fill free text with out-of-scope imperatives, so that its topic does not affect the predicted intent."""
    text_slots = [name for name, slot in intent.slots.items() if slot.required and is_sentence_slot(slot.slot_type)]
    templates = [
        template for template in intent.templates if any(node.slot in text_slots for node in template.iter_slot_nodes())
    ]
    slot_values = dict.fromkeys(text_slots, out_of_scope.load_out_of_scope_imperatives()) if intent.requires else {}
    for template in templates if slot_values else ():
        yield template.sample_sentence(rng, slot_values)
