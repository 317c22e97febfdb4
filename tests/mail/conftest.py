import itertools
from datetime import timedelta
from email.message import EmailMessage

import pytest

from assistant.mail import connection
from assistant.mail.config import MailSettings
from assistant.mail.service import get_mail_service
from tests.support.dialogue_driver import NOW
from tests.support.imap_server import PASSWORD, ImapServer

_ACCOUNT_NUMBERS = itertools.count()


class Account:
    """An empty account on the test server."""

    def __init__(self, server):
        self.server, self.username = server, f"user{next(_ACCOUNT_NUMBERS)}@example.com"
        self.settings = server.get_settings(self.username)
        self._created_services = []

    def get_service(self, **overrides):
        self._created_services.append(get_mail_service(MailSettings.model_validate(self.settings | overrides)))
        return self._created_services[-1]

    def deliver(self, sender, subject, text="Hello.", *, headers=(), **options):
        message = EmailMessage()
        for name, value in {"From": sender, "Subject": subject, **dict(headers)}.items():
            message[name] = value
        message.set_content(text)
        self.deliver_bytes(bytes(message), **options)

    def deliver_bytes(self, content, *, hours_ago=1, flags="", mailbox=""):
        """`flags` are maildir flags: S is seen, and T is deleted."""
        timestamp = (NOW - timedelta(hours=hours_ago)).timestamp()
        self.server.deliver_messages(self.username, [(content, timestamp, flags)], mailbox)

    def fetch_messages(self, mailbox, item):
        with self.server.connect(self.username) as client:
            client.select_folder(mailbox, readonly=True)
            return [response[item] for response in client.fetch(client.search(), [item]).values()]

    def close(self):
        for service in (*self._created_services, self.get_service()):
            service.close()


@pytest.fixture(scope="session")
def imap_server():
    server = ImapServer()
    yield server
    server.close()


@pytest.fixture
def account(imap_server, monkeypatch):
    monkeypatch.setattr(connection, "get_secret", lambda skill, name: {("mail", "password"): PASSWORD}[skill, name])
    account = Account(imap_server)
    yield account
    account.close()
