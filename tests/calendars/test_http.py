import httpx2
import pytest

from assistant.calendars.sources.http import HttpSession
from assistant.errors import HarkenError

BASE_URL = "https://dav.example.com/"


def follow_redirect(monkeypatch, location):
    """Return the hosts that received a request. No socket is opened."""
    hosts = []

    def handle_request(_transport, request):
        hosts.append(request.url.host)
        return httpx2.Response(301, headers={"Location": location}) if len(hosts) == 1 else httpx2.Response(200)

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", handle_request)
    with HttpSession("Work", BASE_URL, ("me", "secret")) as session:
        session.send_request("GET", BASE_URL, {})
    return hosts


def test_redirect_to_a_sibling_host_is_followed(monkeypatch):
    assert follow_redirect(monkeypatch, "https://p7.example.com/") == ["dav.example.com", "p7.example.com"]


@pytest.mark.parametrize("location", ["https://example.org/", "https://notexample.com/", "http://dav.example.com/"])
def test_password_is_not_sent_to_another_domain_or_unencrypted(monkeypatch, location):
    with pytest.raises(HarkenError, match="so I stopped"):
        follow_redirect(monkeypatch, location)
