"""Generate a new version of a text, and let it replace the original only if it is complete and passes its review."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from assistant.chat.guardrails.runaway import stop_runaway_generation
from assistant.chat.length_policy import LONG
from assistant.chat.response import MODEL_UNAVAILABLE_REPLIES, ReplyStream
from assistant.errors import HarkenError
from assistant.events import Prompt
from assistant.language.en import chat_cues, rewrite_prompts
from assistant.language.en.chat_prompts import CUT_OFF_NOTICE
from assistant.language.en.lexicon import compute_stem_coverage, extract_stems
from assistant.llm.base import GenerationRequest, LanguageModel, Message, ModelUnavailableError, TextStream
from assistant.text.spelling import respell_text

MAX_REWRITE_CHARS = 4000
_EXTRA_TOKENS = 400  # Added to one token for each character of the original, so that "expand this" has room.
_MIN_SHARED_STEM_RATIO = 0.3  # From here up, "I'm sorry, but ..." is a version of the original and not a refusal.
_DELIMITERS = (('"""', '"""'), ("```\n", "```"), ('"', '"'), ("“", "”"))
_WORD = re.compile(r"\w+")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class RewriteStream(ReplyStream):
    """Yields nothing until the model has finished, and then the reply of `replace_material`, or why it did not run."""

    def __init__(self, model: LanguageModel, prompt: Prompt, replace_material: Callable[[str], str]) -> None:
        self.rewritten_text = ""
        self.has_replaced_material = False
        self._generation: TextStream | None = None
        deltas = self._rewrite_material(model, prompt, replace_material)
        super().__init__(deltas, self._cancel_generation, spoken_words=LONG.spoken_words)

    def _cancel_generation(self) -> None:
        if self._generation:
            self._generation.cancel()

    def _rewrite_material(
        self, model: LanguageModel, prompt: Prompt, replace_material: Callable[[str], str]
    ) -> Iterator[str]:
        if len(prompt.material) > MAX_REWRITE_CHARS:
            raise HarkenError(f"I rewrite at most {MAX_REWRITE_CHARS:,} characters at a time.")
        output = self._generate_output(model, prompt)
        if self._is_cancelled:  # Cancellation ends the iteration as if the text were complete.
            return
        self.rewritten_text = extract_rewritten_text(output, prompt.material)
        if self.rewritten_text == prompt.material:
            yield rewrite_prompts.UNCHANGED_REPLY
            return

        def rewrite_text(material: str, instruction: str) -> str:
            other_prompt = replace(prompt, material=material, instruction=instruction)
            return extract_rewritten_text(self._generate_output(model, other_prompt), material)

        try:
            if prompt.review_version:
                prompt.review_version(self.rewritten_text, rewrite_text)
            if self._is_cancelled:
                return
            self.has_replaced_material = True  # Set first, so that an interrupted turn keeps its undo record.
            reply = replace_material(self.rewritten_text)
        except HarkenError as error:
            self.has_replaced_material = False
            reply = f"{error} My version: {self.rewritten_text.strip()}"
        yield reply

    def _generate_output(self, model: LanguageModel, prompt: Prompt) -> str:
        try:
            self._generation = model.generate_text(_build_request(prompt))
        except ModelUnavailableError as error:
            raise HarkenError(MODEL_UNAVAILABLE_REPLIES[error.status]) from error
        return _collect_output(self._generation)


def extract_rewritten_text(output: str, original: str) -> str:
    """Return `output` without the model's framing, and with the outer whitespace of `original`.

    Raise HarkenError if `output` is empty, a refusal, or a copy of the primer.
    """
    text, content = (
        _CONTROL_CHARACTERS.sub("", output).removeprefix(rewrite_prompts.RESULT_PREFIX).strip(),
        original.strip(),
    )
    if (preamble := rewrite_prompts.PREAMBLE.match(text)) and ":" not in content.partition("\n")[0]:
        text = text[preamble.end() :]
    for opening, closing in _DELIMITERS:
        inner_text = text.removeprefix(opening).removesuffix(closing)
        if f"{opening}{inner_text}{closing}" == text and closing not in inner_text and not content.startswith(opening):
            text = inner_text.strip()
    refusal = chat_cues.MODEL_REFUSAL.search(text)
    is_refusal = (
        refusal and compute_stem_coverage(extract_stems(content), text[refusal.end() :]) < _MIN_SHARED_STEM_RATIO
    )
    is_primer_echo = any(result in text and material != content for material, _, result in rewrite_prompts.PRIMER)
    if not any(map(str.isalnum, text)) or is_refusal or is_primer_echo:
        raise HarkenError(rewrite_prompts.NO_RESULT_MESSAGE)
    return original.replace(content, _restore_accents(text, content), 1)


def _restore_accents(text: str, original: str) -> str:
    """Respell the names that lost their accents: a small model writes "Chloe" for "Chloë"."""
    words = _WORD.findall(original)
    names = " ".join(word for word in words if word.istitle() and not word.isascii())
    return _WORD.sub(
        lambda match: respell_text(match[0], names) if match[0].istitle() and match[0] not in words else match[0], text
    )


def _collect_output(deltas: Iterable[str]) -> str:
    output = "".join(stop_runaway_generation(deltas))
    if output.endswith(CUT_OFF_NOTICE):
        raise HarkenError(rewrite_prompts.CUT_OFF_MESSAGE)
    return output


def _build_request(prompt: Prompt) -> GenerationRequest:
    def build_user_message(material: str, instruction: str) -> Message:
        return Message("user", rewrite_prompts.REQUEST.format(material=material.strip(), instruction=instruction))

    messages = [Message("system", rewrite_prompts.SYSTEM_PROMPT)]
    for material, instruction, result in prompt.primer or rewrite_prompts.PRIMER:
        messages += [
            build_user_message(material, instruction),
            Message("assistant", f"{rewrite_prompts.RESULT_PREFIX} {result}"),
        ]
    return GenerationRequest(
        (*messages, build_user_message(prompt.material, prompt.instruction)),
        max_tokens=len(prompt.material) + _EXTRA_TOKENS,
        response_prefix=rewrite_prompts.RESULT_PREFIX,
        preserve_kv_cache=True,
        local_only=prompt.sensitive,
        allows_repetition=True,
    )
