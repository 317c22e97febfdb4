"""Train the three models of dictation and write their weights.

python -m benchmarks.dictation train [repairs|commands|boundaries]...

The data are the model-written texts in data/, the training splits of Disfl-QA (Gupta et al., CC BY 4.0) and CLINC150
(Larson et al., CC BY 3.0), and the tasks of Self-Instruct (Wang et al., Apache-2.0).
"""

from collections.abc import Sequence
from random import Random

import numpy as np

from assistant.builtin_skills.dictation import repair_tagger, sentence_boundaries, spoken_commands
from assistant.builtin_skills.dictation.span_classifier import SpanClassifier
from assistant.builtin_skills.dictation.words import find_words
from assistant.embeddings.arrays import FloatArray
from assistant.embeddings.encoder import Encoder
from assistant.nlu.models.slot_tagger import SlotTagger, TaggedSentence
from benchmarks.dictation import command_examples, corpus, repair_examples

_TAGGER_EPOCH_COUNT, _MIN_FEATURE_COUNT = 4, 30
_HIDDEN_SIZE, _CLASSIFIER_EPOCH_COUNT, _DROPOUT_RATE = 64, 8, 0.25


def train_repair_tagger(encoder: Encoder) -> None:
    examples = []
    for text, spans in repair_examples.generate_examples(Random(0)):
        words = find_words(text)
        sentence = encoder.encode_sentence([word.text for word in words])
        word_cues = repair_tagger.extract_word_features(words, sentence.word_vectors)
        examples.append(TaggedSentence(sentence, spans, word_cues=word_cues))
    print(f"Training the repair tagger on {len(examples)} texts", flush=True)
    tagger = SlotTagger.train(examples, epoch_count=_TAGGER_EPOCH_COUNT, min_feature_count=_MIN_FEATURE_COUNT)
    tagger.save(repair_tagger.WEIGHTS_PATH)


def train_command_classifier(encoder: Encoder) -> None:
    examples = list(command_examples.generate_command_examples(Random(0), corpus.read_sentences("ordinary.txt")))
    vectors = [spoken_commands.extract_features(encoder, words, span) for words, span, _ in examples]
    _fit_classifier(vectors, [label for *_, label in examples]).save(spoken_commands.WEIGHTS_PATH)


def train_boundary_classifier(encoder: Encoder) -> None:
    examples = list(command_examples.generate_boundary_examples(Random(0), 6500))
    vectors = [sentence_boundaries.extract_features(encoder, words, index) for words, index, _ in examples]
    labels = np.array([label for *_, label in examples])
    classifier = _fit_classifier(vectors[500:], labels[500:])
    classifier.save(sentence_boundaries.WEIGHTS_PATH)
    sentence_boundaries.LOWERCASE_WORDS_PATH.write_text(" ".join(command_examples.find_lowercase_words()), "utf-8")
    probabilities = np.array([classifier.predict_probability(vector) for vector in vectors[:500]])
    is_joined = probabilities >= sentence_boundaries.MIN_CONTINUATION_PROBABILITY
    print(
        f"Of 500 validation boundaries, {is_joined[labels[:500]].mean():.1%} of those inside a sentence are joined, "
        f"and {is_joined[~labels[:500]].mean():.1%} of those between sentences"
    )


def _fit_classifier(vectors: Sequence[FloatArray], labels: Sequence[bool]) -> SpanClassifier:
    from sklearn.neural_network import MLPClassifier

    print(f"Training on {len(labels)} spans, {sum(labels)} of them positive", flush=True)
    network = MLPClassifier((_HIDDEN_SIZE,), alpha=0.03, batch_size=256, learning_rate_init=0.002, random_state=0)
    matrix, rng, snapshots = np.stack(vectors), np.random.default_rng(0), []
    for _ in range(_CLASSIFIER_EPOCH_COUNT):
        is_kept = rng.integers(0, 256, matrix.shape, np.uint8) >= 256 * _DROPOUT_RATE
        network.partial_fit(matrix * is_kept, labels, classes=[False, True])
        (hidden_weights, output_weights), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        parameters = (hidden_weights * (1 - _DROPOUT_RATE), hidden_bias, output_weights, output_bias)
        snapshots.append([array.copy() for array in parameters])
    # Averaging the last epochs removes the noise of the last steps.
    return SpanClassifier(*(np.mean(arrays, axis=0) for arrays in zip(*snapshots[-3:], strict=True)))


TRAINERS = {
    "repairs": train_repair_tagger,
    "commands": train_command_classifier,
    "boundaries": train_boundary_classifier,
}
