"""The operations on one IMAP account. None sends mail, or changes or deletes a message; nothing is stored on disk."""

from datetime import datetime
from functools import lru_cache

from imapclient import DRAFT, SEEN
from imapclient.imapclient import DRAFTS, SENT

from assistant.errors import HarkenError, NotFoundError
from assistant.mail.body import MAX_BODY_BYTES, MessageBody, extract_text, iter_parts, select_text_part
from assistant.mail.config import MailSettings
from assistant.mail.connection import INBOX, CredentialsError, ImapConnection, Session
from assistant.mail.draft import Draft, encode_draft
from assistant.mail.header import MessageHeader
from assistant.mail.search import MailQuery, SearchResult, fetch_headers, get_section_data, search_mailbox
from assistant.runtime.background_value import BackgroundValue
from assistant.runtime.threads import DaemonTask

POLL_INTERVAL_SECONDS = 120
_DEFAULT_DRAFTS_MAILBOX = "Drafts"


@lru_cache(maxsize=1)
def get_mail_service(settings: MailSettings) -> MailService:
    """Return the shared instance, rebuilt if `settings` have changed."""
    return MailService(settings)


class MailService:
    """Thread-safe. Except for `start_unread_count`, the methods block, and raise HarkenError on failure."""

    def __init__(self, settings: MailSettings) -> None:
        self._settings = settings
        self._connection = ImapConnection(settings)
        self._unread_count = BackgroundValue(self._count_unread_messages)

    def start_unread_count(self) -> DaemonTask[int]:
        """Return the cached count, refreshed in the background if it is older than `POLL_INTERVAL_SECONDS`.

        After a CredentialsError it is not refreshed until a search or a connection test succeeds.
        """
        is_rejected = isinstance(self._unread_count.error, CredentialsError)
        return self._unread_count.get_task(float("inf") if is_rejected else POLL_INTERVAL_SECONDS)

    def check_connection(self) -> int:
        """Log in again with the current password, and return the number of messages in the inbox."""
        self._connection.close()
        with self._connection.open_session() as session:
            self._unread_count.invalidate()
            return session.message_count

    def search_inbox(self, query: MailQuery, limit: int) -> SearchResult:
        with self._connection.open_session() as session:
            self._unread_count.invalidate()  # The briefing must not contradict this result.
            return search_mailbox(session, query, limit)

    def fetch_body(self, header: MessageHeader) -> MessageBody:
        with self._connection.open_session() as session:
            return _fetch_body(session, header)

    def fetch_thread(self, header: MessageHeader, limit: int) -> list[tuple[MessageHeader, MessageBody]]:
        """Return the newest `limit` messages of the thread of `header`, received and sent, oldest first."""
        with self._connection.open_session() as session:
            messages = {header.message_id: header}
            if root_id := next(iter(header.references), header.message_id):
                criteria = ["UNDELETED", "OR", "OR"]
                criteria += [
                    item for name in ("Message-ID", "References", "In-Reply-To") for item in ("HEADER", name, root_id)
                ]
                for mailbox in filter(None, (INBOX, session.client.find_special_folder(SENT))):
                    session.examine_mailbox(mailbox)
                    uids = sorted(session.client.search(criteria))[-limit:]
                    messages |= {message.message_id: message for message in fetch_headers(session, uids)}
            thread = sorted(messages.values(), key=lambda message: message.received_at)[-limit:]
            return [(message, _fetch_body(session, message)) for message in thread]

    def save_draft(self, draft: Draft, now: datetime) -> None:
        message = encode_draft(draft, self._settings, now)
        with self._connection.open_session() as session:
            client = session.client
            if not (mailbox := client.find_special_folder(DRAFTS)):
                client.create_folder(mailbox := _DEFAULT_DRAFTS_MAILBOX)
            try:
                client.append(mailbox, message, [DRAFT, SEEN])
            except TimeoutError as error:
                self._connection.close()
                raise HarkenError("The mail server didn't answer, so I can't tell if the draft is saved.") from error

    def close(self) -> None:
        self._connection.close()

    def _count_unread_messages(self) -> int:
        with self._connection.open_session() as session:
            return int(session.client.folder_status(INBOX, ["UNSEEN"])[b"UNSEEN"])


def _fetch_body(session: Session, header: MessageHeader) -> MessageBody:
    """Download the text part only, however large the attachments are."""
    mailbox, uid_validity, uid = header.location
    if session.mailbox != mailbox:
        session.examine_mailbox(mailbox)
    response = session.client.fetch([uid], ["BODYSTRUCTURE"]).get(uid)
    if not response or session.uid_validity != uid_validity:
        raise NotFoundError("That message is no longer in your inbox.")
    parts = list(iter_parts(response[b"BODYSTRUCTURE"]))
    text = ""
    if part := select_text_part(parts):
        response = session.client.fetch([uid], [f"BODY.PEEK[{part.section}]<0.{MAX_BODY_BYTES}>"]).get(uid, {})
        text = extract_text(part, get_section_data(response))
    return MessageBody(text, sum(part.is_attachment for part in parts))
