"""One shared IMAP connection over verified TLS, with user-facing errors."""

import imaplib
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from assistant.errors import HarkenError
from assistant.mail.config import MAIL_SKILL, MailSettings
from assistant.runtime.threads import schedule_call
from assistant.storage.secrets import get_secret

INBOX = "INBOX"
SOCKET_TIMEOUT_SECONDS = 8.0
_IDLE_TIMEOUT_SECONDS = 180.0
_CONNECTION_ERRORS = (OSError, imaplib.IMAP4.error)


class CredentialsError(HarkenError):
    """The password is missing, unreadable or rejected. Retrying unasked could lock the account."""


@dataclass
class Session:
    """Exclusive use of the connection. Mailboxes are opened with EXAMINE, so no command can change a message."""

    client: IMAPClient
    mailbox: str = ""
    uid_validity: int = 0
    message_count: int = 0

    def examine_mailbox(self, mailbox: str) -> None:
        status = self.client.select_folder(mailbox, readonly=True)
        self.mailbox, self.uid_validity, self.message_count = mailbox, status[b"UIDVALIDITY"], status[b"EXISTS"]


class ImapConnection:
    """Connects on demand, and disconnects when idle. Thread-safe."""

    def __init__(self, settings: MailSettings) -> None:
        self._settings = settings
        self._lock = threading.RLock()
        self._client: IMAPClient | None = None
        self._cancel_idle_timer: Callable[[], None] = lambda: None

    @contextmanager
    def open_session(self) -> Iterator[Session]:
        """Yield a session in the inbox. A network or protocol error in the block is raised as HarkenError."""
        with self._lock:
            try:
                yield self._resume_session() or self._start_session()
            except _CONNECTION_ERRORS as error:
                self.close()
                raise HarkenError(self._describe_error(error)) from error
            finally:
                self._restart_idle_timer()

    def close(self) -> None:
        with self._lock, suppress(*_CONNECTION_ERRORS):
            client, self._client = self._client, None
            if client:
                client.shutdown()  # LOGOUT would wait for a server that may be dead.

    def _resume_session(self) -> Session | None:
        """Return None if there is no connection, or if the server has dropped it."""
        if self._client:
            try:
                return _examine_inbox(self._client)
            except _CONNECTION_ERRORS:
                self.close()
        return None

    def _start_session(self) -> Session:
        settings, password, ssl_context = self._settings, _read_password(), self._create_ssl_context()
        is_implicit_tls = settings.security == "TLS"
        self._client = client = IMAPClient(
            *settings.endpoint, ssl=is_implicit_tls, ssl_context=ssl_context, timeout=SOCKET_TIMEOUT_SECONDS
        )
        client.normalise_times = False  # Keeps the time zone of INTERNALDATE.
        if not is_implicit_tls:
            client.starttls(ssl_context)  # Raises if the server does not offer it, so nothing is sent in clear.
        try:
            # LOGIN accepts only ASCII.
            (client.plain_login if client.has_capability("AUTH=PLAIN") else client.login)(settings.username, password)
        except (LoginError, ValueError) as error:
            if isinstance(error.__context__, imaplib.IMAP4.abort):
                raise
            self.close()
            raise CredentialsError(
                "The mail server refused the user name or password. You can change them in Settings, under Skills."
            ) from error
        return _examine_inbox(client)

    def _create_ssl_context(self) -> ssl.SSLContext:
        path = self._settings.certificate
        try:
            return ssl.create_default_context(cafile=path and path.expanduser())
        except OSError as error:
            raise HarkenError(f"I can't read a certificate from {path}.") from error

    def _describe_error(self, error: Exception) -> str:
        """The server's own message is omitted, because it is untrusted text."""
        server = f"mail server {self._settings.endpoint[0]}"
        match error:
            case ssl.SSLCertVerificationError():
                reason = error.verify_message.rstrip(".")
                return f"I don't trust the certificate of the {server}, so I haven't sent your password: {reason}."
            case TimeoutError():
                return f"The {server} didn't answer in time."
            case ssl.SSLError():
                return f"I can't make a secure connection to the {server}. Check its port and encryption in Settings."
            case OSError():
                return f"I can't reach the {server}."
            case imaplib.IMAP4.abort():
                return f"I lost the connection to the {server}."
        return f"The {server} refused the request."

    def _restart_idle_timer(self) -> None:
        self._cancel_idle_timer()
        if self._client:
            self._cancel_idle_timer = schedule_call(_IDLE_TIMEOUT_SECONDS, self.close).cancel


def _examine_inbox(client: IMAPClient) -> Session:
    session = Session(client)
    session.examine_mailbox(INBOX)
    return session


def _read_password() -> str:
    try:
        password = get_secret(MAIL_SKILL, "password")
    except HarkenError as error:
        raise CredentialsError(str(error)) from error
    if not password:
        raise CredentialsError("Mail needs your password. You can enter it in Settings, under Skills.")
    return password
