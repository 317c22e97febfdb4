"""The subset of CalDAV (RFC 4791) that synchronization needs: discovery, listing, multiget and conditional writes."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import batched
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit
from xml.sax.saxutils import escape

from lxml import etree

from assistant.calendars.sources.base import ConflictError
from assistant.calendars.sources.http import HttpResponse, HttpSession
from assistant.errors import HarkenError

_NAMESPACES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_NAMESPACE_ATTRIBUTES = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _NAMESPACES.items())
_DISCOVERY_PROPERTIES = "<d:resourcetype/><d:current-user-principal/><c:calendar-home-set/>"
_COLLECTION_PROPERTIES = (
    "<d:resourcetype/><d:displayname/><d:current-user-privilege-set/><c:supported-calendar-component-set/><s:getctag/>"
)
_WRITE_PRIVILEGES = ".//d:privilege/*[self::d:all or self::d:write or self::d:write-content]"
_MULTIGET_BATCH_SIZE = 200


class CollectionInfo(NamedTuple):
    url: str
    name: str
    is_writable: bool
    ctag: str  # Changes whenever a member does. Empty if the server has none.


class CalDavClient:
    def __init__(self, session: HttpSession, account_name: str) -> None:
        self._session = session
        self._account_name = account_name

    def discover_home(self, address: str) -> str:
        """Return the calendar home of the user at `address`, or `address` itself if it is one calendar."""
        for url in (address, urljoin(address, "/.well-known/caldav")):
            for base_url, element in self._find_properties(url, _DISCOVERY_PROPERTIES, depth=0, is_optional=True):
                if _select_nodes(element, ".//d:resourcetype/c:calendar"):
                    return base_url
                if home_href := _get_text(element, "c:calendar-home-set/d:href"):
                    return urljoin(base_url, home_href)
                if principal_href := _get_text(element, "d:current-user-principal/d:href"):
                    principal_url = urljoin(base_url, principal_href)
                    for _, principal in self._find_properties(principal_url, _DISCOVERY_PROPERTIES, depth=0):
                        if home_href := _get_text(principal, "c:calendar-home-set/d:href"):
                            return urljoin(principal_url, home_href)
        raise HarkenError(f"There's no CalDAV calendar at the address of {self._account_name}.")

    def list_collections(self, home_url: str) -> list[CollectionInfo]:
        """Return the calendars at or directly below `home_url` that can hold events."""
        collections = []
        for url, element in self._find_properties(home_url, _COLLECTION_PROPERTIES, depth=1):
            component_names = _select_nodes(element, ".//c:comp/@name") or ["VEVENT"]
            if _select_nodes(element, ".//d:resourcetype/c:calendar") and "VEVENT" in component_names:
                is_writable = bool(_select_nodes(element, _WRITE_PRIVILEGES)) or not _select_nodes(
                    element, ".//d:privilege"
                )
                name = _get_text(element, "d:displayname") or self._account_name
                collections.append(
                    CollectionInfo(url.rstrip("/") + "/", name, is_writable, _get_text(element, "s:getctag"))
                )
        return collections

    def list_etags(self, collection_url: str) -> dict[str, str]:
        """Return the ETag of each member by URL."""
        members = self._find_properties(collection_url, "<d:resourcetype/><d:getetag/>", depth=1)
        return {
            url: _get_text(element, "d:getetag")
            for url, element in members
            if not _select_nodes(element, ".//d:resourcetype/d:collection")
        }

    def fetch_documents(self, collection_url: str, urls: Sequence[str]) -> Iterator[tuple[str, str, bytes]]:
        """Yield the URL, ETag and data of each of `urls` that still exists."""
        for batch in batched(urls, _MULTIGET_BATCH_SIZE, strict=False):
            hrefs = "".join(f"<d:href>{escape(urlsplit(url).path)}</d:href>" for url in batch)
            content = f"<d:prop><d:getetag/><c:calendar-data/></d:prop>{hrefs}"
            response = self._send_xml("REPORT", collection_url, "c:calendar-multiget", content, depth=1)
            for url, element in self._parse_multistatus(response):
                if data := _get_text(element, "c:calendar-data"):
                    yield url, _get_text(element, "d:getetag"), f"{data}\n".encode()

    def put_document(self, url: str, data: bytes, etag: str | None) -> str:
        """Store `data` if `url` still has `etag`, or does not exist if that is None. Return the new ETag, or ""."""
        condition = {"If-None-Match": "*"} if etag is None else {"If-Match": etag}
        return self._send_write("PUT", url, {"Content-Type": "text/calendar; charset=utf-8", **condition}, data).etag

    def delete_document(self, url: str, etag: str) -> None:
        self._send_write("DELETE", url, {"If-Match": etag})

    def _send_write(self, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> HttpResponse:
        response = self._send_request(method, url, headers, body)
        is_gone = response.status == HTTPStatus.NOT_FOUND and "If-Match" in headers
        if is_gone or response.status == HTTPStatus.PRECONDITION_FAILED:
            raise ConflictError
        if not HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
            raise HarkenError(f"{self._account_name} refused that change, with error {response.status}.")
        return response

    def _find_properties(
        self, url: str, properties: str, depth: int, is_optional: bool = False
    ) -> list[tuple[str, Any]]:
        response = self._send_xml("PROPFIND", url, "d:propfind", f"<d:prop>{properties}</d:prop>", depth)
        is_absent = response.status != HTTPStatus.MULTI_STATUS and response.status < HTTPStatus.INTERNAL_SERVER_ERROR
        return [] if is_optional and is_absent else self._parse_multistatus(response)

    def _send_xml(self, method: str, url: str, root_tag: str, content: str, depth: int) -> HttpResponse:
        body = f'<?xml version="1.0" encoding="utf-8"?><{root_tag} {_NAMESPACE_ATTRIBUTES}>{content}</{root_tag}>'
        headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": str(depth)}
        return self._send_request(method, url, headers, body.encode())

    def _send_request(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> HttpResponse:
        response = self._session.send_request(method, url, headers, body)
        if response.status == HTTPStatus.UNAUTHORIZED:
            raise HarkenError(f"{self._account_name} refused the user name or password. Check them in Settings.")
        return response

    def _parse_multistatus(self, response: HttpResponse) -> list[tuple[str, Any]]:
        """Return the absolute URL and the element of each `response` in the body."""
        if response.status != HTTPStatus.MULTI_STATUS:
            raise HarkenError(f"{self._account_name} answered with error {response.status}.")
        try:
            root = etree.fromstring(response.body, etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError as error:
            raise HarkenError(f"{self._account_name} sent an answer that I can't read.") from error
        return [
            (join_url(response.url, element.findtext("d:href", "", _NAMESPACES).strip()), element)
            for element in root.iterfind("d:response", _NAMESPACES)
        ]


def join_url(base_url: str, href: str) -> str:
    """Resolve `href` with a canonical percent-encoding, since a server's encoding may differ between responses."""
    parts = urlsplit(urljoin(base_url, href))
    segments = (quote(unquote(segment), safe="@") for segment in parts.path.split("/"))
    return parts._replace(path="/".join(segments)).geturl()


def _select_nodes(element: Any, xpath: str) -> list[Any]:
    return list(element.xpath(xpath, namespaces=_NAMESPACES))


def _get_text(element: Any, property_path: str) -> str:
    return str(element.findtext(f"d:propstat/d:prop/{property_path}", "", _NAMESPACES)).strip()
