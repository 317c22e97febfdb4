"""The mail service, against a real Dovecot."""

import email
import email.policy
import socket
from datetime import timedelta
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.errors import HarkenError, NotFoundError
from assistant.mail import connection
from assistant.mail.body import MAX_BODY_BYTES
from assistant.mail.config import MailSettings
from assistant.mail.draft import Draft, create_reply, encode_draft
from assistant.mail.header import Contact, MessageLocation, parse_header
from assistant.mail.search import MailQuery
from tests.support.dialogue_driver import NOW

SETTINGS = MailSettings(server="imap.example.com", username="me@example.com")


def search_subjects(account, **query):
    return [header.subject for header in account.get_service().search_inbox(MailQuery(**query), 10).headers]


def read_newest(account):
    [header] = account.get_service().search_inbox(MailQuery(), 1).headers
    return header, account.get_service().fetch_body(header)


def test_starttls_connects_with_a_verified_certificate(account):
    service = account.get_service(server=f"127.0.0.1:{account.server.starttls_port}", security="STARTTLS")
    assert service.check_connection() == 0


def test_wrong_password_is_reported_and_not_retried_in_the_background(account, monkeypatch):
    attempts = []
    monkeypatch.setattr(connection, "get_secret", lambda *key: attempts.append(key) or "wrong")
    monkeypatch.setattr("assistant.mail.service.POLL_INTERVAL_SECONDS", 0)
    for _ in range(2):
        with pytest.raises(HarkenError, match="refused the user name or password"):
            account.get_service().start_unread_count().result()
    assert len(attempts) == 1


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"certificate": None}, "don't trust the certificate.*self-signed"),
        ({"server": "localhost:{port}"}, "don't trust the certificate.*mismatch"),
        ({"server": "127.0.0.1:{starttls_port}"}, "can't make a secure connection"),
        ({"certificate": "/missing.pem"}, "can't read a certificate from /missing.pem"),
    ],
)
def test_unverified_server_is_refused(account, overrides, expected_message):
    overrides = {name: value and value.format(**vars(account.server)) for name, value in overrides.items()}
    with pytest.raises(HarkenError, match=expected_message):
        account.get_service(**overrides).check_connection()


@pytest.mark.parametrize(("is_listening", "expected_message"), [(False, "can't reach"), (True, "didn't answer")])
def test_dead_server_is_reported(account, monkeypatch, is_listening, expected_message):
    monkeypatch.setattr(connection, "SOCKET_TIMEOUT_SECONDS", 0.1)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if is_listening:
            listener.listen()
        with pytest.raises(HarkenError, match=expected_message):
            account.get_service(server=f"127.0.0.1:{listener.getsockname()[1]}").check_connection()


def test_dropped_connection_is_replaced(account):
    account.deliver("ann@example.com", "One")
    assert search_subjects(account) == ["One"]
    account.get_service()._connection._client.socket().shutdown(socket.SHUT_RDWR)
    assert search_subjects(account) == ["One"]


def test_search_by_sender_topic_status_and_period(account):
    account.deliver("Joanna Li <joanna@example.com>", "Tickets", "The invoice is paid.", hours_ago=40)
    account.deliver("Anna Berg <ab@example.com>", "Budget", hours_ago=15, flags="S")
    account.deliver("Søren Holm <sh@example.dk>", "Grüße", hours_ago=13)
    account.deliver("Sarah <orders@amazon.example>", "Parcel")
    account.deliver("Anna Berg <ab@example.com>", "Deleted", flags="T")
    midnight = NOW.replace(hour=0)
    assert search_subjects(account, sender="Anna") == ["Budget"]
    assert search_subjects(account, sender="Soren") == search_subjects(account, topic="grüße") == ["Grüße"]
    assert search_subjects(account, sender="Sara") == search_subjects(account, sender="Amazon") == ["Parcel"]
    assert search_subjects(account, sender="Anna", is_unread=True) == search_subjects(account, sender="Bob") == []
    assert search_subjects(account, topic="the invoice") == ["Tickets"]
    assert search_subjects(account, period=(midnight, midnight + timedelta(1))) == ["Parcel", "Grüße"]


@pytest.mark.parametrize("text", ['x" OR ALL "', "x\r\nA1 LOGOUT", "{5}", "x) ALL (", "*", "x\\", "x\0y", 'é"{1}'])
def test_search_text_is_never_imap_syntax(account, text):
    account.deliver("ann@mail.test", "One")
    assert search_subjects(account, topic=text) == search_subjects(account, sender=text) == []


@pytest.mark.parametrize(
    ("content_type", "encoding", "body", "expected_text"),
    [
        ("text/plain; charset=iso-8859-1", "quoted-printable", b"Caf=E9 for =8012", "Café for €12"),
        ("text/plain; charset=koi8-r", "8bit", "Привет".encode("koi8-r"), "Привет"),
        ("text/plain; charset=iso-2022-jp", "7bit", "こんにちは".encode("iso-2022-jp"), "こんにちは"),
        ("text/plain; charset=utf-8", "base64", b"w4lsw6h2ZQ==", "Élève"),
        ("text/plain; charset=unknown-8bit", "8bit", "Grüße".encode(), "Grüße"),
        ("text/plain", "7bit", b"Yes.\r\n\r\nOn Monday, Ann <a@b.c> wrote:\r\n> Coming?\r\n-- \r\nTom", "Yes."),
        ("text/plain", "7bit", b"See https://www.example.com/a?token=1.", "See example.com."),
        (
            "text/html; charset=windows-1252",
            "8bit",
            b"<title>x</title><style>p{}</style><div style='display:none'>Hidden</div><table><tr><td>It\x92s&nbsp;"
            b"<b>here</b></table><blockquote type=cite>Earlier</blockquote>",
            "It’s here",
        ),
    ],
)
def test_body_is_decoded(account, content_type, encoding, body, expected_text):
    header = f"From: a@example.com\r\nContent-Type: {content_type}\r\nContent-Transfer-Encoding: {encoding}\r\n\r\n"
    account.deliver_bytes(header.encode() + body)
    assert read_newest(account)[1].text == expected_text


def test_multipart_message_gives_its_visible_text_and_counts_attachments(account):
    message = EmailMessage()
    message["From"], message["Subject"] = "=?iso-8859-1?q?Bj=F6rn?= <b@example.com>", "=?utf-8?b?w4l0w6k=?="
    message.set_content("Open this message in a browser.")
    message.add_alternative("<p>The plan is attached.</p>", subtype="html")
    message.add_attachment(bytes(2 * MAX_BODY_BYTES), "application", "pdf", filename="plan.pdf")
    message.add_attachment("Not the body.", filename="notes.txt")
    message.add_attachment(email.message_from_string("Subject: Old\n\nOld text.", policy=email.policy.default))
    account.deliver_bytes(bytes(message))
    header, body = read_newest(account)
    assert (header.sender.name, header.subject) == ("Björn", "Été")
    assert (body.text, body.attachment_count) == ("The plan is attached.", 3)


def test_oversized_body_is_truncated(account):
    message = EmailMessage()
    message.set_content("A word. " * (MAX_BODY_BYTES // 8), cte="base64")
    account.deliver_bytes(bytes(message))
    text = read_newest(account)[1].text
    assert text.startswith("A word. A word.") and len(text) < MAX_BODY_BYTES


def test_message_deleted_elsewhere_is_reported(account):
    account.deliver("ann@example.com", "One")
    header, _ = read_newest(account)
    with account.server.connect(account.username) as client:
        client.select_folder("INBOX")
        client.move([header.location.uid], "Sent")
    with pytest.raises(NotFoundError, match="no longer"):
        account.get_service().fetch_body(header)


def test_thread_joins_received_and_sent_messages(account):
    account.deliver("ann@example.com", "Plan", "First.", headers={"Message-ID": "<1@x>"}, hours_ago=4)
    account.deliver("bob@example.com", "Other", headers={"Message-ID": "<9@x>"}, hours_ago=3)
    headers = {"Message-ID": "<2@x>", "In-Reply-To": "<1@x>"}
    account.deliver(account.username, "Re: Plan", "Second.", headers=headers, hours_ago=2, mailbox="Sent")
    account.deliver(
        "ann@example.com", "Re: Plan", "Third.", headers={"Message-ID": "<3@x>", "References": "<1@x> <2@x>"}
    )
    thread = account.get_service().fetch_thread(read_newest(account)[0], 6)
    assert [body.text for _, body in thread] == ["First.", "Second.", "Third."]


FIELD_TEXT = st.lists(
    st.sampled_from(["\r\n ", "\r", "=?utf-8?q?=0D=0ABcc:_x@y.z?=", "=?x?b?", "?=", "<", ">", "@", ",", '"', "(", "\\"])
    | st.sampled_from(["a@b.c", "<a@b.c>", "Bcc: x@y.z", " ", "\u2028", "é", "\0", ":", ";", "=?utf-8?q?=3D=3F?="]),
    max_size=8,
).map("".join)


@settings(max_examples=40)
@given(FIELD_TEXT, FIELD_TEXT)
def test_header_text_never_adds_a_field_or_a_recipient_to_a_draft(name, text):
    data = f"From: {name} <ann@example.com>\r\nSubject: {text}\r\nMessage-ID: {text}\r\nReferences: {name}\r\n\r\n"
    original = parse_header(data.encode(), MessageLocation("INBOX", 1, 1), NOW)
    for draft in (create_reply(original, text), Draft(Contact(name, "ann@example.com"), text, text)):
        message = email.message_from_bytes(encode_draft(draft, SETTINGS, NOW), policy=email.policy.default)
        recipients = [address.addr_spec for address in message["To"].addresses] if message["To"] else [""]
        assert recipients == [draft.recipient.address] and "Bcc" not in message
        assert message["From"] == "me@example.com" and message["Date"] and message["MIME-Version"]
