"""Build the job for a request that is meant for tools, from the NLU's parse and the conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.language.en import lexicon, tool_cues, tool_text
from assistant.nlu.dialogue_acts import CommandAct, DialogueAct, IntentHypothesis
from assistant.pipeline.state_tracker import ConversationState
from assistant.pipeline.turn_plan import TurnPlan
from assistant.skills.registry import SkillRegistry
from assistant.teaching.correction_policy import Interpretation
from assistant.teaching.parser import UtteranceParser
from assistant.tools.call_generator import CallContext
from assistant.tools.implied_steps import ImpliedStepPlanner
from assistant.tools.job import ToolJob
from assistant.tools.planner import JOB_THRESHOLD, Step, plan_steps
from assistant.tools.registry import ToolRegistry
from assistant.tools.relevance import ScoredTool, has_same_verb
from assistant.tools.specs import Tool

_MAX_HISTORY_TURNS = 2
_MAX_NOTE_CHARS = 400
_MAX_ALTERNATIVE_TRANSCRIPTS = 2
_COMMAND_LOGIT = 1.0  # The relevance of a command that the NLU has wholly explained, within a longer request.


@dataclass(frozen=True)
class ToolJobBuilder:
    parser: UtteranceParser
    skills: SkillRegistry
    tools: ToolRegistry

    def plan_tool_steps(self, plan: TurnPlan) -> list[Step]:
        """Return the steps of the request, or none if it needs no MCP tool. This does not use the LLM."""
        assert isinstance(plan.interpretation, Interpretation)
        text, tools = plan.transcript, self.tools.tools
        commands = self._list_available_commands(plan.interpretation.acts)
        clauses = tool_cues.split_clauses(text, frozenset())
        if commands and self._is_explained(commands, clauses):
            return []
        rank_tools = self.tools.relevance.rank_tools
        steps = plan_steps(text, tools, self._rank_tools_and_commands if clauses[1:] else rank_tools)
        if not any(step.tools and step.tools[0].server for step in steps):
            return []
        return ImpliedStepPlanner(tools, rank_tools).add_implied_steps(steps)

    def build_tool_job(self, plan: TurnPlan, state: ConversationState, steps: Sequence[Step]) -> ToolJob:
        """Earlier replies may quote a document or a tool, so they are shown only to a request that refers to them."""
        first_clause = tool_cues.split_clauses(plan.transcript, frozenset())[0]
        turns = state.chat.conversation.turns[-_MAX_HISTORY_TURNS:]
        shows_replies = bool(turns) and tool_cues.has_anaphor(first_clause)
        notes = []
        for turn in turns:
            notes.append(tool_text.EARLIER_UTTERANCE.format(text=turn.utterance[:_MAX_NOTE_CHARS]))
            if shows_replies:
                notes.append(tool_text.EARLIER_REPLY.format(text=turn.reply[:_MAX_NOTE_CHARS]))
        context = CallContext(self.skills.clock(), (*notes, *_describe_dialogue(plan, state)))
        return ToolJob(plan.transcript, tuple(steps), context, shows_replies, bool(plan.request.uncertain_words))

    def build_command_job(self, plan: TurnPlan, state: ConversationState) -> ToolJob | None:
        """Return a job whose one step chooses among the NLU's candidate intents, or None if none is available."""
        if not (tools := self._declare_commands(plan.candidate_intents)):
            return None
        assert isinstance(plan.interpretation, Interpretation)
        job = self.build_tool_job(plan, state, [Step(plan.transcript, tools, max_calls=1, is_optional=True)])
        intents = [self.skills.intents[tool.name] for tool in tools]
        is_private = any(intent.sensitive or intent.destructive for intent in intents)
        words = (word for command in _list_commands(plan.interpretation.acts) for word in command.unexplained_words)
        return replace(job, context=replace(job.context, local_only=is_private), unexplained_words=tuple(words))

    def _rank_tools_and_commands(self, clause: str, tools: Sequence[Tool]) -> list[ScoredTool]:
        """Rank `tools`, unless `clause` is one of Harken's own commands."""
        ranking = self.tools.relevance.rank_tools(clause, tools)
        commands = self._list_available_commands(self.parser.parse_without_context(clause))
        if not (commands and commands[0].is_executable):
            return ranking
        command, best = commands[0], ranking[0]
        # "Switch to it" means the branch, and "what does it say?" the file: not a window or the screen.
        is_lookup, has_anaphor = command.intent.read_only, tool_cues.has_anaphor(clause)
        is_replaced = (is_lookup or has_anaphor) if best.probability >= JOB_THRESHOLD else (is_lookup and has_anaphor)
        if is_replaced or _may_override(best.tool, clause, command):
            return ranking
        return [ScoredTool(tool, _COMMAND_LOGIT) for tool in self._declare_commands([command.intent.name])] or ranking

    def _is_explained(self, commands: Sequence[IntentHypothesis], clauses: Sequence[str]) -> bool:
        """Return whether `commands` account for all `clauses`, and no tool has a better claim to any of them."""
        slot_text = " ".join(str(value) for value in commands[-1].values.values()).lower()
        is_quoted = clauses[-1].lower().rstrip(".?!") in slot_text  # "Remind me to stage the fix and commit it."
        return (len(commands) >= len(clauses) or is_quoted) and not any(
            _may_override(tool, clause, command)
            for clause, command in zip(clauses, commands, strict=False)
            for tool in self.tools.tools
        )

    def _list_available_commands(self, acts: Sequence[DialogueAct]) -> list[IntentHypothesis]:
        """A skill that is switched off must not take a request from a tool, such as a calendar server's."""
        return [command for command in _list_commands(acts) if self.skills.is_intent_available(command.intent)]

    def _declare_commands(self, names: Sequence[str]) -> tuple[Tool, ...]:
        return tuple(
            Tool(name, self.skills.intents[name].purpose, schema, is_read_only=self.skills.intents[name].read_only)
            for name, schema in self.skills.get_command_schemas(names).items()
        )


def _list_commands(acts: Sequence[DialogueAct]) -> list[IntentHypothesis]:
    return [act.hypotheses[0] for act in acts if isinstance(act, CommandAct)]


def _may_override(tool: Tool, text: str, command: IntentHypothesis) -> bool:
    """Return whether `tool` explains a word of `text` that `command` does not: "tickets" in "search the tickets"."""
    if not command.is_executable:
        return True
    masked_text = tool_cues.mask_literals(text)
    object_stems = lexicon.extract_stems(tool_cues.get_direct_object(masked_text)) & lexicon.extract_stems(tool.title)
    command_stems = set(map(lexicon.stem_word, command.intent.vocabulary))
    is_named = has_same_verb(tool_cues.get_leading_word(text), tool) and bool(object_stems - command_stems)
    slot_text = " ".join(map(str, command.values.values()))
    paths = tool_cues.find_paths(text) if tool.directories and "url" not in masked_text else []
    return is_named or any(command.intent.read_only or path not in slot_text for path in paths)


def _describe_dialogue(plan: TurnPlan, state: ConversationState) -> Iterator[str]:
    prompt = state.dialogue.pending_prompt
    if prompt and prompt.slot and not state.dialogue.is_reply_sensitive:
        yield tool_text.PENDING_QUESTION.format(text=prompt.text)
    if alternatives := [text for text in plan.request.hypotheses if text.strip() != plan.transcript]:
        transcripts = " / ".join(alternatives[:_MAX_ALTERNATIVE_TRANSCRIPTS])
        yield tool_text.ALTERNATIVE_TRANSCRIPTS.format(transcripts=transcripts)
