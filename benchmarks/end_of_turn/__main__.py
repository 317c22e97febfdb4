"""Train the end-of-turn model, write its weights, and simulate endpointing on data that it was not trained on.

python -m benchmarks.end_of_turn CACHE_DIRECTORY [--cached-only]

Feature extraction takes about half an hour of one core, and resumes from CACHE_DIRECTORY. The speech is from Harper
Valley Bank (Wu et al., CC BY 4.0), LibriSpeech (Panayotov et al., CC BY 4.0), Picovoice's coffee orders (Apache-2.0)
and six Piper voices, mixed with ESC-10 (Piczak, CC BY 3.0) and OpenAIR's rooms (public domain). The text is from the
skills' examples, the model-written sentences.toml, and the training splits of CLINC150 (Larson et al., CC BY 3.0),
HWU64 (Liu et al., CC BY 4.0), Snips (Coucke et al., CC0) and Disfl-QA (Gupta et al., CC BY 4.0).
"""

import argparse
from pathlib import Path

import numpy as np

from assistant.events import Completeness
from assistant.pipeline.turn_evidence import build_language_evidence, build_turn_evidence
from assistant.turn_taking.config import ENDPOINTING_TIMEOUTS
from assistant.turn_taking.end_of_turn.detector import WEIGHTS_PATH, EndOfTurnWeights, extract_language_features
from benchmarks.end_of_turn import recordings, text_model, training
from benchmarks.end_of_turn.samples import cache_samples, load_samples
from benchmarks.end_of_turn.simulation import format_simulation
from tests.support import models
from tests.support.dialogue_driver import get_shared_driver, load_encoder

TRAINING_SOURCES = ("callers", "piper", "orders", "librispeech")
HELD_OUT_SOURCES = ("validation-callers", "caller-pauses", "more-pauses", "commands", "questions", "home-commands")


FUSION_TURN_COUNT = 900
COMPLETE_COMMAND_PAUSE_WEIGHT, STATEMENT_PAUSE_WEIGHT = 0.1, 4


def get_language_pause_weight(evidence):
    """Correct the uniform sampling of prefixes: speakers seldom go on after a command, and often after a statement."""
    if evidence.completeness is Completeness.COMPLETE:
        return COMPLETE_COMMAND_PAUSE_WEIGHT
    return STATEMENT_PAUSE_WEIGHT if evidence.is_chat_statement else 1


def plan_request(previous_request, hypotheses):
    driver = get_shared_driver()
    if previous_request:
        driver(previous_request)
    return driver.plan_turn(*hypotheses)


def train_language_stage(turns, reserved_turns, cache_directory):
    """Return the two text models, and their fusion with the dialogue state, which is fitted to `reserved_turns`."""
    text_models = (
        text_model.train_ngram_model(turns),
        training.train_text_model(*text_model.load_encoded_examples(cache_directory)),
    )
    examples, labels = zip(
        *text_model.sample_examples(reserved_turns, FUSION_TURN_COUNT, turns, ["written"]), strict=True
    )
    evidence = [
        build_language_evidence(plan_request(example.previous_request, (" ".join(example.words),)))
        for example in examples
    ]
    features = np.array([extract_language_features(item, *text_models, load_encoder()) for item in evidence])
    weights = np.where(labels, 1, [get_language_pause_weight(item) for item in evidence])
    return *text_models, training.train_linear_model(features, np.array(labels), l2_penalty=0.1, sample_weights=weights)


def build_feature_table(samples, ngram_model, contextual_model, language_fusion):
    """Return the evidence of each sample, and their features."""
    evidence = [
        build_turn_evidence(
            plan_request(sample.previous_request, sample.transcript.hypotheses), sample.audio, sample.transcript
        )
        for sample in samples
    ]
    features = [
        extract_language_features(item.language, ngram_model, contextual_model, load_encoder()) for item in evidence
    ]
    return evidence, training.FeatureTable.build(samples, evidence, language_fusion.compute_logits(np.array(features)))


def print_simulation(samples, language_stage, acoustic_stages, presets):
    if not samples:
        return
    evidence, table = build_feature_table(samples, *language_stage)
    for kind, probabilities in training.predict_probabilities(acoustic_stages, table).items():
        for preset in presets:
            summary = format_simulation(samples, evidence, probabilities, ENDPOINTING_TIMEOUTS[preset])
            print(f"  {samples[0].source}, {kind}, {preset}: {summary}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument("--cached-only", action="store_true", help="do not extract the samples that are missing")
    args = parser.parse_args()
    turns, reserved_turns = text_model.list_complete_turns()
    if not args.cached_only:
        text_model.cache_encoded_examples(turns, load_encoder(), args.cache_directory)
        cache_samples([*recordings.list_held_out_groups(), *recordings.list_training_groups()], args.cache_directory)
    samples = {
        source: list(load_samples(args.cache_directory, source)) for source in TRAINING_SOURCES + HELD_OUT_SOURCES
    }
    language_stage = train_language_stage(turns, reserved_turns, args.cache_directory)
    _, table = build_feature_table(
        [sample for source in TRAINING_SOURCES for sample in samples[source]], *language_stage
    )
    stages = training.train_acoustic_stages(table)
    print(f"Trained on {len(table.labels)} speech samples. Each source, left out of the acoustic stage:")
    for source in filter(samples.get, TRAINING_SOURCES):
        other_stages = training.train_acoustic_stages(table.select_rows(table.sources != source))
        print_simulation(samples[source], language_stage, other_stages, ["normal"])
    # The fusion models are fitted, so the n-gram model can learn from the reserved turns too.
    language_stage = text_model.train_ngram_model(turns + reserved_turns), *language_stage[1:]
    EndOfTurnWeights(*language_stage, *stages["prosody"], *stages["states"], models.STT).save(WEIGHTS_PATH)
    WEIGHTS_PATH.chmod(0o644)
    print("Held-out sources:")
    for source in HELD_OUT_SOURCES:
        print_simulation(samples[source], language_stage, stages, ENDPOINTING_TIMEOUTS)


if __name__ == "__main__":
    main()
