"""A real Radicale on loopback, with vdirsyncer as the second CalDAV client."""

import asyncio
import socket
import threading
from datetime import timedelta
from uuid import uuid4

import aiohttp
import httpx2
import pytest
import radicale.config
import radicale.server
from vdirsyncer.storage.dav import CalDAVStorage
from vdirsyncer.vobject import Item

from assistant.errors import HarkenError
from assistant.settings.schema import Settings
from assistant.storage.collections import Store
from tests.support.calendars import build_calendar, build_event
from tests.support.dialogue_driver import DialogueDriver

PASSWORD = "correct horse"
REVIEW = build_calendar(
    build_event("review", "Budget review", "DTSTART:20270311T190000Z", "DTEND:20270311T200000Z", "X-CUSTOM:kept")
)


class RadicaleServer:
    def __init__(self, directory):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}/"
        (directory / "users").write_text(f"ada:{PASSWORD}\n")
        self._configuration = radicale.config.load()
        auth = {"type": "htpasswd", "htpasswd_filename": str(directory / "users"), "htpasswd_encryption": "plain"}
        self._configuration.update(
            {
                "server": {"hosts": f"127.0.0.1:{self._port}"},
                "auth": {**auth, "delay": "0"},
                "storage": {"filesystem_folder": str(directory / "collections")},
            },
        )

    def start(self):
        self._shutdown_socket, server_socket = socket.socketpair()
        self._thread = threading.Thread(target=radicale.server.serve, args=(self._configuration, server_socket))
        self._thread.start()
        httpx2.Client(transport=httpx2.HTTPTransport(retries=8), trust_env=False).options(self.url)

    def stop(self):
        self._shutdown_socket.close()
        self._thread.join()


class SecondClient:
    def __init__(self, collection_url):
        self.url = collection_url
        httpx2.request("MKCALENDAR", self.url, auth=("ada", PASSWORD), trust_env=False).raise_for_status()

    def _run_operation(self, operation):
        async def connect_and_run():
            async with aiohttp.TCPConnector() as connector:
                return await operation(
                    CalDAVStorage(url=self.url, username="ada", password=PASSWORD, connector=connector)
                )

        return asyncio.run(connect_and_run())

    def read_events(self):
        async def fetch_items(storage):
            return "".join([(await storage.get(href))[0].raw async for href, _ in storage.list()])

        return self._run_operation(fetch_items)

    def add_event(self, text):
        self._run_operation(lambda storage: storage.upload(Item(text)))

    def replace_text(self, old_text, new_text):
        async def update_items(storage):
            async for href, etag in storage.list():
                item, _ = await storage.get(href)
                await storage.update(href, Item(item.raw.replace(old_text, new_text)), etag)

        self._run_operation(update_items)


@pytest.fixture
def server(tmp_path):
    server = RadicaleServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def second_client(server):
    client = SecondClient(f"{server.url}ada/{uuid4()}/")
    client.add_event(REVIEW)
    return client


@pytest.fixture(scope="module")
def module_driver(tmp_path_factory):
    driver = DialogueDriver(store=Store(tmp_path_factory.mktemp("data") / "harken.db"))
    yield driver
    driver.close()


@pytest.fixture
def driver(module_driver, server, second_client, secrets):
    secrets["password.Work"] = PASSWORD
    account = {"name": "Work", "address": server.url, "username": "ada"}
    module_driver.reset(Settings(skills={"calendar": {"enabled": True, "accounts": [account]}}))
    assert module_driver.services.skills.test_connection("calendar").startswith("Found 1 event in ")
    return module_driver


def test_changes_reach_the_second_client_and_its_changes_reach_harken(driver, second_client):
    assert "clashes with Budget review" in driver("Schedule lunch with Sam tomorrow at 1:30.").reply
    assert "SUMMARY:Lunch with Sam" in second_client.read_events()
    driver("Move the budget review to Friday at 11.")
    assert "DTSTART:20270312T160000Z" in (events := second_client.read_events()) and "X-CUSTOM:kept" in events
    driver("Cancel the budget review.")
    assert "Budget review" not in second_client.read_events()
    assert [driver("Undo that.").reply for _ in range(2)] == ["Undone."] * 2
    assert "DTSTART:20270311T190000Z" in second_client.read_events()

    second_client.replace_text("Lunch with Sam", "Lunch with Samira")
    driver.services.skills.test_connection("calendar")
    assert "Lunch with Samira at 1:30 PM" in driver("What's on my calendar tomorrow?").reply


def test_conflict_keeps_the_other_change_and_a_retry_applies_to_it(driver, second_client):
    second_client.replace_text("X-CUSTOM:kept", "X-CUSTOM:newer")
    result = driver("Move the budget review to Friday at 11.")
    assert "changed somewhere else" in result.reply and not result.actions[0].ok
    assert "DTSTART:20270311T190000Z" in second_client.read_events()
    assert driver("Move the budget review to Friday at 11.").actions[0].ok

    second_client.replace_text("X-CUSTOM:newer", "X-CUSTOM:newest")
    assert "changed somewhere else" in driver("Undo that.").reply
    assert "X-CUSTOM:newest" in second_client.read_events()


def test_wrong_password_is_named_and_the_cache_still_answers(driver, secrets):
    secrets["password.Work"] = "wrong"
    with pytest.raises(HarkenError, match="Work refused the user name or password"):
        driver.services.skills.test_connection("calendar")
    reply = driver("What's on my calendar tomorrow?").reply
    assert "Budget review" in reply and "refused the user name or password" in reply


def test_dead_server_is_named_and_a_new_process_answers_from_the_disk_cache(driver, server, second_client):
    server.stop()
    result = driver("Cancel the budget review.")
    assert result.reply == "I can't reach Work, so nothing has changed." and not result.actions[0].ok

    driver.reset(driver.services.skills.settings)  # After a write, this discards the service and its memory.
    driver.now += timedelta(hours=1)
    reply = driver("What's on my calendar tomorrow?").reply
    assert "Budget review at 2 PM" in reply and "My copy of Work is from today at 2 PM, and may be out of date" in reply
    server.start()
    assert "Budget review" in second_client.read_events()


def test_subscription_is_read_only_and_its_address_is_not_stored(driver, second_client, secrets):
    secrets["address.Family"] = second_client.url.replace("://", f"://ada:{PASSWORD.replace(' ', '%20')}@")
    driver.reset(Settings(skills={"calendar": {"enabled": True, "subscriptions": [{"name": "Family"}]}}))
    assert "Budget review at 2 PM" in driver("What's on my calendar tomorrow?").reply
    assert "which I can only read" in driver("Cancel my meeting tomorrow.").reply
    assert b"127.0.0.1" not in driver.store.path.with_name("calendar.sqlite3").read_bytes()
