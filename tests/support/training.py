"""Feedback and adapters for the tests of training."""

from datetime import UTC, datetime

from assistant.feedback.records import FeedbackRecord
from assistant.llm.adapter_store import WEIGHTS_FILENAME, write_source_ids
from assistant.training.adapters import AdapterReport, AdapterService, Check, ReplyComparison

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
COUNTRIES = "Spain Peru Chile Kenya Ghana Nepal Cuba Fiji Oman Mali Laos Chad Togo Iran Iraq".split()  # noqa: SIM905


def add_rewrites(feedback, count, reply="Ahoy", context=()):
    """Store `count` rewrites with the replies that they replace, and return the IDs."""
    records = [
        FeedbackRecord(context, f"What is the capital of {country}?", text, label, NOW)
        for country in COUNTRIES[:count]
        for text, label in (("Dunno", "replaced"), (reply, "written"))
    ]
    return feedback.replace_records([], records)


def add_adapter(source_ids, is_accepted=True, model_key="model:1"):
    """Store an adapter whose weights are not loadable, activate it if `is_accepted`, and return its name."""
    service = AdapterService()
    directory = service.store.run_directory / "candidate"
    directory.mkdir(parents=True)
    (directory / WEIGHTS_FILENAME).write_bytes(b"damaged")
    write_source_ids(directory, source_ids)
    replies = [ReplyComparison("What is <b>ice</b>?", "Frozen water.", "Ahoy! Frozen water.")]
    checks = [Check("Honesty", 30, 30 if is_accepted else 12, "of 32", is_accepted)]
    AdapterReport("sft", "model", model_key, NOW, 12, 3, 1, checks, replies, {}).write(directory)
    name = service.store.add_adapter("sft", directory)
    if is_accepted:
        service.use_adapter(name)
    return name


def get_statuses():
    return {adapter.name: adapter.status for adapter in AdapterService().list_adapters()}
