"""Time mail commands and the briefing against a private Dovecot on loopback whose inbox has 50,000 messages.

    python -m benchmarks.mail [--count N]

Each figure covers understanding, the IMAP requests and the reply's text, but no audio and no network latency.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from random import Random
from unittest import mock

from assistant.mail import connection
from assistant.settings.schema import Settings
from tests.support.dialogue_driver import NOW, DialogueDriver
from tests.support.imap_server import PASSWORD, ImapServer

USERNAME = "me@example.com"
REPETITION_COUNT = 5
REQUESTS = (
    "Do I have any new mail?",
    "Read the second one.",
    "Any emails from Anna Berg?",
    "What emails did I get yesterday?",
    "Find the email about the invoice.",
    "Search my email for zeppelin.",  # Occurs in one body only, so the server reads every message.
    "Reply to Anna Berg saying I'll be there.",
    "How's my day?",
    "What time is it?",
)
_FIRST_NAMES = ("Anna", "Joanna", "Tom", "Priya", "Marco", "Wen", "Fatima", "Olu", "Ingrid", "Sam")
_LAST_NAMES = ("Berg", "Reed", "Shah", "Rossi", "Li", "Khan", "Ade", "Holm", "Ito", "Cole")
_TOPICS = ("Invoice", "Budget", "Lunch", "Release", "Tickets", "Minutes", "Contract", "Holiday")


def generate_messages(count: int) -> Iterator[tuple[bytes, float, str]]:
    """Yield a message for each half hour up to `NOW`, of which a tenth are unread."""
    rng = Random(0)
    for index in range(count):
        name = f"{rng.choice(_FIRST_NAMES)} {rng.choice(_LAST_NAMES)}"
        body = "The figures are attached for your review.\r\n" * 20 + "zeppelin\r\n" * (index == 0)
        header = f"From: {name} <{name.replace(' ', '.')}@example.com>\r\nSubject: {rng.choice(_TOPICS)} {index}\r\n"
        content = f"{header}Message-ID: <{index}@example.com>\r\n\r\n{body}".encode()
        yield content, NOW.timestamp() - 1800 * (count - index), "S" * (rng.random() >= 0.1)


def measure_request(driver: DialogueDriver, text: str) -> tuple[float, str]:
    """Return the milliseconds until the answer, and the answer, which is an announcement if it was deferred."""
    driver.announcements.clear()
    start_time = time.perf_counter()
    result = driver(text)
    driver.services.skills.wait_for_jobs(90)
    return 1000 * (time.perf_counter() - start_time), next(iter(driver.announcements), result.reply)


def run_benchmark(server: ImapServer, message_count: int) -> None:
    server.deliver_messages(USERNAME, generate_messages(message_count))
    with server.connect(USERNAME) as client:  # A real server has indexed its mail as it arrived.
        client.select_folder("INBOX", readonly=True)
        client.search(["OR", "FROM", "x1", "SUBJECT", "x1", "SINCE", NOW.date()])
        client.search(["OR", "FROM", "x1", "SUBJECT", "x1"])
    driver = DialogueDriver(Settings(skills={"mail": server.get_settings(USERNAME)}))
    print(f"{message_count:,} messages; milliseconds for the first request, and the median of {REPETITION_COUNT} more")
    for text in REQUESTS:
        (first_ms, reply), *later = (measure_request(driver, text) for _ in range(1 + REPETITION_COUNT))
        print(f"{first_ms:7.0f} {statistics.median(ms for ms, _ in later):7.0f}  {text:42} {reply[:60]}")
    driver.close()


if __name__ == "__main__":
    argument_parser = argparse.ArgumentParser(description=__doc__)
    argument_parser.add_argument("--count", type=int, default=50_000)
    arguments, imap_server = argument_parser.parse_args(), ImapServer()
    try:
        with mock.patch.object(connection, "get_secret", return_value=PASSWORD):
            run_benchmark(imap_server, arguments.count)
    finally:
        imap_server.close()
