"""A request for tools in progress: its remaining steps, its results, and the rules that depend on them."""

from dataclasses import dataclass, replace
from typing import Self

from assistant.events import Prompt
from assistant.language.en import tool_cues, tool_text
from assistant.language.en.reply_formatting import format_sentence
from assistant.tools.call_generator import CallContext
from assistant.tools.grounding import Grounding
from assistant.tools.planner import Step
from assistant.tools.relevance import has_same_verb
from assistant.tools.specs import Observation, ToolCall

_MAX_VERBATIM_RESULT_CHARS = 200


@dataclass(frozen=True)
class ToolJob:
    request: str
    steps: tuple[Step, ...]  # While a confirmation is pending, the first one holds the call that it is about.
    context: CallContext
    is_tainted: bool = False  # The model has been given text that the user did not write.
    has_uncertain_words: bool = False  # The recognizer may have misheard an argument.
    unexplained_words: tuple[str, ...] = ()  # The words that the NLU could not account for.

    @property
    def observations(self) -> tuple[Observation, ...]:
        return self.context.observations

    @property
    def has_result(self) -> bool:
        """Whether the last call succeeded."""
        return bool(self.observations) and self.observations[-1].is_success

    def replace_step(self, *steps: Step) -> Self:
        """Return the job with `steps` in place of its first step."""
        return replace(self, steps=(*steps, *self.steps[1:]))

    def add_observation(self, observation: Observation, is_sensitive: bool) -> Self:
        """Return the job after its first step."""
        observations, local_only = (*self.observations, observation), self.context.local_only or is_sensitive
        context = replace(self.context, observations=observations, local_only=local_only)
        return replace(self.replace_step(), context=context, is_tainted=True)

    def is_plainly_requested(self, step: Step, call: ToolCall) -> bool:
        """Return whether `call` may run without confirmation, provided that its tool is allowed."""
        tool = call.tool
        if self.is_tainted:
            return tool.is_read_only and not tool.is_open_world
        if tool.is_read_only or tool_cues.is_lookup(tool.title):
            return True
        return (
            not self.has_uncertain_words
            and tool_cues.is_unconditional(self.request)
            and has_same_verb(tool_cues.get_leading_word(step.request), tool)  # "Cancel my pizza" is not order_pizza.
            and not Grounding(self.context.get_user_text(step)).list_invented_arguments(call)
        )

    def build_answer_prompt(self) -> Prompt | None:
        """Return the prompt for an answer from the results, or None if the user asked for none."""
        lookups = [item for item in self.observations if item.is_success and _is_lookup(item)]
        if not lookups or not (lookups[-1] is self.observations[-1] or tool_cues.asks_for_report(self.request)):
            return None
        material = "\n\n".join(
            tool_text.LABELLED_RESULT.format(
                title=item.call.tool.title,
                arguments=tool_text.format_arguments(item.call.arguments),
                text=item.prompt_text,
            )
            for item in lookups
        )
        # Given the whole request, a small model narrates its first step instead of answering.
        question = tool_cues.extract_question(self.request)
        return Prompt(tool_text.ANSWER_INSTRUCTION.format(request=question), material, self.context.local_only)

    def describe_last_result(self) -> str:
        """Return what to say about the last successful MCP call, or "" if it is left to the answer."""
        observation = self.observations[-1]
        tool, text = observation.call.tool, observation.text.strip()
        is_whole_job = len(self.observations) == 1 and not self.steps and not tool_cues.asks_for_report(self.request)
        if (
            0 < len(text) <= _MAX_VERBATIM_RESULT_CHARS
            and text[0] not in "[{"
            and (is_whole_job or not _is_lookup(observation))
        ):
            return format_sentence(tool_text.SHORT_RESULT.format(server=tool.server, text=text))
        return "" if _is_lookup(observation) else tool_text.CALL_DONE.format(title=tool.title)


def _is_lookup(observation: Observation) -> bool:
    tool = observation.call.tool
    return bool(tool.server) and (
        tool.is_read_only or tool_cues.is_lookup(tool.title) or tool_cues.is_report_request(observation.request)
    )
