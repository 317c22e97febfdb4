"""Metrics from the likelihoods of a causal language model, the judge.

Its prompt is a plain transcript, which suits any model: chat models are not trained to predict user turns.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from assistant.errors import HarkenError
from assistant.runtime.worker import Worker
from assistant.settings.schema import Settings

# The opening of a complaint, and its last word for each quality. Only that word is scored: after a garbled reply every
# well-formed sentence is unlikely, so the likelihood of the whole complaint would reward such a reply.
_COMPLAINTS = {
    "You're really": {"relevant": "confusing", "interesting": "boring"},
    "Is that even": {"fluent": "English"},
}
_FOLLOW_UP_PAIRS = (  # (positive, negative)
    ("Yes, good point.", "Why did you change the subject?"),
    ("Wow, I didn't know that.", "You don't say much."),
    ("That's true.", "Is that even English?"),
)
QUALITIES = ("relevant", "interesting", "fluent", "overall")
_MAX_CONTEXT_TURNS = 2

# Maps a text and its continuations to the log-probabilities of each continuation's tokens.
type TokenScorer = Callable[[str, Sequence[str]], Sequence[Sequence[float]]]


class Judge:
    def __init__(self, score_tokens: TokenScorer) -> None:
        self._score_tokens = score_tokens

    def score_complaints(self, context: Sequence[str], reply: str) -> dict[str, float]:
        """Return the negative log-likelihood of each quality's complaint, and their mean as "overall" (FULL)."""
        scores: dict[str, float] = {}
        for opening, words in _COMPLAINTS.items():
            log_likelihoods = self._score_follow_ups(context, reply, words.values(), f" {opening}")
            scores |= {quality: -value for quality, value in zip(words, log_likelihoods, strict=True)}
        return scores | {"overall": fmean(scores.values())}

    def score_follow_up_margin(self, context: Sequence[str], reply: str) -> float:
        """Return the mean log-likelihood of the positive follow-ups minus that of the negative ones (FED)."""
        log_likelihoods = self._score_follow_ups(context, reply, [text for pair in _FOLLOW_UP_PAIRS for text in pair])
        return fmean(log_likelihoods[::2]) - fmean(log_likelihoods[1::2])

    def score_reply_likelihood(self, context: Sequence[str], reply: str) -> float:
        """Return the mean log-probability of the tokens of `reply` after `context`, which may be empty."""
        prefix, separator, continuation = _format_transcript(context, reply).rpartition("\nB:")
        return fmean(self._score_tokens(prefix + separator, [continuation])[0])

    def _score_follow_ups(
        self, context: Sequence[str], reply: str, follow_ups: Iterable[str], opening: str = ""
    ) -> list[float]:
        prompt = _format_transcript(context, reply).lstrip() + f"\nA:{opening}"
        return [sum(values) for values in self._score_tokens(prompt, [f" {text}" for text in follow_ups])]


@contextlib.contextmanager
def open_judge(model_path: Path, settings: Settings) -> Iterator[Judge]:
    class_path = "assistant.evaluation.response_quality.likelihood_scorer:LogLikelihoodScorer"
    allow_gpu = settings.models.llm_device == "auto"
    worker = Worker("llm", class_path, model_path, allow_gpu, settings.chat.threads, emit=lambda _: None)
    with open_worker(worker):
        yield Judge(lambda text, continuations: list(worker.submit("score_continuation_tokens", text, continuations)))


@contextlib.contextmanager
def open_worker(worker: Worker) -> Iterator[Worker]:
    """Wait for `worker` to load its model, and close it on exit."""
    with contextlib.closing(worker):
        if not worker.wait():
            raise HarkenError(worker.failure_reason)
        yield worker


def _format_transcript(context: Sequence[str], reply: str) -> str:
    """Return the last turns, each after a newline. The speaker of `reply` is B."""
    turns = [*context[-_MAX_CONTEXT_TURNS:], reply]
    return "".join(f"\n{'AB'[(len(turns) - index) % 2]}: {' '.join(turn.split())}" for index, turn in enumerate(turns))
