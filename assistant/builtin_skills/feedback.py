"""Rate or rewrite the last chat reply, or withdraw that feedback."""

from typing import Annotated

from assistant.chat.feedback_service import FeedbackService
from assistant.language.en.feedback_acts import FeedbackAct, extract_rewrite
from assistant.skills.api import Call, Context, Keywords, NoSettings, Plan, Skill, Verbatim


def create_feedback_skill(service: FeedbackService) -> Skill[NoSettings]:
    """Return the skill. It has no examples, because an utterance is feedback only just after a chat reply."""
    skill = Skill("feedback", NoSettings, description="Takes your ratings and rewrites of its replies.")

    @skill.command("rate")
    def rate_reply(ctx: Context[NoSettings], good: Annotated[str, Keywords(yes="yes", no="no")]) -> Plan:
        """Rate the last reply."""
        is_positive = good == "yes"
        reply = "Thanks, noted." if is_positive else 'Sorry about that. You can say "try again".'
        return Plan(reply, do=lambda: service.rate_last_reply(is_positive), harmless=True, slots={"good": is_positive})

    @skill.command("rewrite")
    def rewrite_reply(ctx: Context[NoSettings], text: Verbatim = "") -> Plan:
        """Rewrite the last reply."""
        return Plan(do=lambda: service.rewrite_last_reply(text), harmless=True, slots={"text": None})

    @skill.command("withdraw")
    def withdraw_feedback(ctx: Context[NoSettings]) -> Plan:
        """Take back your feedback."""
        return Plan("Okay, I've taken that back.", do=service.withdraw_last_feedback, harmless=True)

    return skill


def create_feedback_call(act: FeedbackAct, utterance: str) -> Call:
    """Return the command for `act`, which is not RETRY: a retry is a chat turn."""
    match act:
        case FeedbackAct.REWRITE:
            return Call("feedback.rewrite", {"text": extract_rewrite(utterance) or ""})
        case FeedbackAct.WITHDRAW:
            return Call("feedback.withdraw")
        case _:
            return Call("feedback.rate", {"good": "yes" if act is FeedbackAct.POSITIVE else "no"})
