"""Decoding constraints that make a retry differ from rejected replies without changing a correct answer."""

import re
from dataclasses import dataclass, replace

from assistant.language.en.lexicon import extract_stems, is_advice_request, is_question
from assistant.llm.base import GenerationRequest
from assistant.text.sentences import split_sentences


@dataclass(frozen=True)
class RetryConstraints:
    rejected_replies: tuple[str, ...] = ()
    is_disputed: bool = False  # The user rated a reply as bad, rather than only requesting a retry.

    @property
    def min_words(self) -> int:
        """The word count that keeps a reply from being truncated right after a rejected reply's first sentence."""
        return max((len(sentence.split()) + 1 for sentence in self._first_sentences), default=0)

    def apply_to_request(self, request: GenerationRequest) -> GenerationRequest:
        """Return `request` with `rejected_replies` and `penalized_words` set.

        A factual question has one correct answer, so first-sentence words are not penalized unless `is_disputed`.
        """
        if not self.rejected_replies:
            return request
        prompt = request.messages[-1].content.rpartition("\n")[2]
        reply_word_lists = [
            _split_alphabetic_words(reply.removeprefix(request.response_prefix)) for reply in self.rejected_replies
        ]
        prompt_stems = extract_stems(prompt)
        penalized_words = {
            word for reply_words in reply_word_lists for word in reply_words if extract_stems(word) - prompt_stems
        }
        if is_question(prompt) and not is_advice_request(prompt) and not self.is_disputed:
            penalized_words -= set(_split_alphabetic_words(" ".join(self._first_sentences)))
        else:
            penalized_words |= {word for reply_words in reply_word_lists for word in reply_words[:1]}
        return replace(request, rejected_replies=self.rejected_replies, penalized_words=frozenset(penalized_words))

    @property
    def _first_sentences(self) -> list[str]:
        return [sentence for reply in self.rejected_replies for sentence in split_sentences(reply)[:1]]


def _split_alphabetic_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", text)
