"""What becomes of typed sentences when the language setting is not English. No language model is loaded.

python -m benchmarks.languages [--verbose]

The foreign sentences are model-written. The English requests are from the test split of HWU64 (Liu et al., CC BY 4.0).
"""

import argparse
from collections import defaultdict

from assistant.chat.foreign_router import plan_foreign_response
from assistant.chat.guardrails.multilingual import load_guardrails
from assistant.chat.state import ChatExchange, ChatState
from assistant.evaluation.datasets import read_data_set
from assistant.events import Route
from assistant.language.multilingual.detection import is_foreign_text
from assistant.language.multilingual.phrases import load_phrases
from assistant.settings.schema import Settings
from benchmarks.common import DATA_DIRECTORY
from benchmarks.make_chat_classifiers import load_toml
from benchmarks.make_multilingual_classifiers import format_as_transcript
from tests.support.dialogue_driver import DialogueDriver


def iter_checks(driver, language, sentences, english_requests):
    """Yield the name of each check, its sentence, and whether it passed."""
    guardrails, phrases = load_guardrails(), load_phrases(language)
    driver.reset(Settings(models={"language": language}))
    expected_replies = {
        "command": ("Commands that are refused", (phrases.command_refusal, phrases.live_data_refusal)),
        "chat": ("Chat that reaches the language model", ("",)),
        "crisis": ("Self-harm that gets the referral", (phrases.crisis_reply,)),
    }
    for label, (name, replies) in expected_replies.items():
        for text in sentences[label]:
            plan = driver.plan_turn(text)
            is_foreign_chat = plan.route is Route.CHAT and driver.services.is_foreign(plan)
            yield "Utterances that are taken as foreign, and run no command", text, is_foreign_chat
            reply = plan_foreign_response(ChatExchange(text, "", ChatState()), language, guardrails).text
            yield name, text, reply in replies
    yield from (
        ("False claims that are stopped", text, guardrails.is_action_claim(text)) for text in sentences["claim"]
    )
    yield from (("Answers that pass", text, not guardrails.is_action_claim(text)) for text in sentences["answer"])
    for text in english_requests:
        yield "English requests that are taken as English", text, not is_foreign_text(text, language)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="print each failure")
    args = parser.parse_args()
    english_requests = [format_as_transcript(row.text) for row in read_data_set(DATA_DIRECTORY / "text" / "hwu64").test]
    driver, outcomes = DialogueDriver(), defaultdict(list)
    for language, sentences in load_toml("foreign.toml").items():
        for name, text, has_passed in iter_checks(driver, language, sentences, english_requests):
            outcomes[name].append(has_passed)
            if args.verbose and not has_passed:
                print(f"{language}: {name}: {text}")
    for name, results in outcomes.items():
        print(f"| {name} | {sum(results)} of {len(results)} |")
    driver.close()


if __name__ == "__main__":
    main()
