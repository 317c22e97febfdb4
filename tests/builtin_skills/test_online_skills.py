"""Weather and Home Assistant, against a fake HTTP server on loopback."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from assistant.builtin_skills import home
from assistant.builtin_skills.common import http
from assistant.builtin_skills.common.home_devices import is_status_question
from assistant.builtin_skills.weather import open_meteo
from assistant.events import RequestFailed, Route
from assistant.settings.schema import Settings
from assistant.skills import api
from tests.support.dialogue_driver import NOW, DialogueDriver

LOCATIONS = [
    {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "country": "France", "country_code": "FR"},
    {"name": "Paris", "latitude": 33.7, "longitude": -95.6, "admin1": "Texas", "country_code": "US"},
    {"name": "Paris", "latitude": 43.2, "admin1": "Ontario", "country_code": "CA"},  # A zero is omitted.
]
FORECAST = {
    "current": {"time": "2027-03-10T20:00", "temperature_2m": -0.4, "weather_code": 3},
    "daily": {
        "time": [str(NOW.date() + timedelta(days)) for days in range(6)],
        "weather_code": [3, 61, 0, 73, 2, None],
        "temperature_2m_max": [8.2, 11, 12, 1, 4, None],
        "temperature_2m_min": [-1.2, 4, 5, -3, 0, None],
        "precipitation_probability_max": [10, 80, 0, 60, None, None],
        "wind_speed_10m_max": [9, 31.4, 5, 5, 5, None],
    },
}

ENTITIES = [
    {"entity_id": entity_id, "state": "off", "attributes": {"friendly_name": name, **attributes}}
    for entity_id, name, attributes in [
        ("cover.a", "Big Shade", {"device_class": "garage"}),
        ("cover.b", "Drawbridge", {}),
        ("cover.c", "Bedroom blinds", {"device_class": "blind"}),
        ("lock.a", "Porch", {}),
        ("alarm_control_panel.a", "Night Watch", {}),
        ("switch.gate_relay", "Drive socket", {}),
        ("scene.a", "Welcome", {"entity_id": ["light.a", "lock.a"]}),
        ("light.a", "Porch lantern", {}),
        ("switch.b", "Aquarium", {}),
        ("binary_sensor.a", "Kitchen", {"device_class": "door"}),
    ]
]


class FakeServiceHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/api/states":
            self.server.lookups.append(self.headers["Authorization"])
            self.send_response(404 if self.server.entities is None else 200)
            self.end_headers()
            self.wfile.write(json.dumps(self.server.entities).encode())
            return
        query = dict(parse_qsl(url.query))
        geocoding_response = {"results": LOCATIONS} if query.get("name") == "Paris" else {"generationtime_ms": 0.5}
        self.send_json_response(query, FORECAST if url.path == "/v1/forecast" else geocoding_response)

    def do_POST(self):
        request_body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_json_response(
            {**request_body, "path": self.path, "token": self.headers["Authorization"]},
            make_conversation_response("Turned off the lights"),
        )

    def send_json_response(self, request, default_body):
        self.server.requests.append(request)
        self.server.is_responsive.wait()
        status, body = self.server.override or (200, default_body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def make_conversation_response(text, response_type="action_done", **data):
    return {"response": {"response_type": response_type, "speech": {"plain": {"speech": text}}, "data": data}}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(api, "get_secret", lambda skill, name: {("home", "token"): "sesame"}[skill, name])
    open_meteo.geocode_location.cache_clear()
    home._awaiting_confirmation.clear()
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeServiceHandler) as server:
        server.requests, server.override, server.is_responsive = [], None, threading.Event()
        server.entities, server.lookups = ENTITIES, []
        server.is_responsive.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_responsive.set()
        server.shutdown()


def make_settings(server, enabled=True, **weather):
    address = f"http://127.0.0.1:{server.server_port}/"
    weather = {"place": "Paris", "forecast_server": address, "geocoding_server": address, **weather}
    return Settings(
        skills={"weather": {"enabled": enabled, **weather}, "home": {"enabled": enabled, "address": address}}
    )


@pytest.fixture(scope="module")
def shared_driver():
    return DialogueDriver()


@pytest.fixture
def driver(shared_driver, server):
    shared_driver.services.apply_settings(make_settings(server))
    shared_driver.manager.reset()
    return shared_driver


def get_final_reply(driver, utterance):
    """Return the reply, or the deferred announcement if the action exceeded its timeout."""
    driver.announcements.clear()
    reply = driver(utterance).reply
    driver.services.skills.wait_for_jobs()
    return driver.announcements[0] if driver.announcements else reply


@pytest.mark.parametrize("utterance", ["What's the weather?", "Turn off the lights."])
def test_no_request_is_sent_while_planning_disabled_or_in_dry_run(driver, server, utterance):
    assert driver.plan_turn(utterance).route == Route.COMMAND
    assert "dry run" in DialogueDriver(make_settings(server), dry_run=True)(utterance).reply
    driver.services.apply_settings(make_settings(server, enabled=False))
    assert "settings" in driver(utterance).reply.lower()
    assert server.requests == server.lookups == []
    assert not any(
        skill.enabled for skill in DialogueDriver().services.skills.list_skills() if skill.name in ("weather", "home")
    )


@pytest.mark.parametrize(
    ("utterance", "expected_reply"),
    [
        (
            "What's the weather?",
            "In Paris it's 0 degrees and overcast. Today will be overcast, -1 to 8 degrees, chance of rain 10 percent.",
        ),
        ("Will it rain tomorrow?", "Tomorrow in Paris: rainy, 4 to 11 degrees, chance of rain 80 percent."),
        (
            "What's the forecast for the weekend?",
            "Saturday in Paris: snowy, -3 to 1 degrees, chance of snow 60 percent. "
            "Sunday: partly cloudy, 0 to 4 degrees.",
        ),
        ("Weather for Monday.", "Open-Meteo has no forecast for that day yet."),
        ("Weather for June 1st.", "The forecast only goes 15 days ahead."),
        ("What's the weather in Atlantis?", "I can't find a place called Atlantis."),
    ],
)
def test_weather_questions_get_expected_replies(driver, utterance, expected_reply):
    assert get_final_reply(driver, utterance) == expected_reply


@pytest.mark.parametrize(
    "place", ["Paris, Texas", "Paris Texas", "Paris, USA", "Paris, TX", "Paris tx", "Paris, TX, U.S.A."]
)
def test_region_disambiguates_locations_with_same_name(driver, server, place):
    driver.services.apply_settings(make_settings(server, place=place, units="imperial"))
    get_final_reply(driver, "What's the weather?")
    assert (server.requests[-1]["latitude"], server.requests[-1]["temperature_unit"]) == ("33.7", "fahrenheit")


def test_omitted_coordinate_is_zero(driver, server):
    assert get_final_reply(driver, "What's the weather in Paris, ON?").startswith("In Paris")
    assert (server.requests[-1]["latitude"], float(server.requests[-1]["longitude"])) == ("43.2", 0)


def test_state_abbreviation_in_request_selects_location(driver, server):
    get_final_reply(driver, "Weather for Paris, TX.")
    assert server.requests[-1]["latitude"] == "33.7"


def test_missing_default_location_prompts_for_slot(driver, server):
    driver.services.apply_settings(make_settings(server, place=""))
    assert driver("What's the weather?").reply == "For which town?"
    assert get_final_reply(driver, "Paris.").startswith("In Paris")


def test_home_assistant_request_contains_utterance_and_token(driver, server):
    assert get_final_reply(driver, "Turn off the kitchen lights.") == "Turned off the lights"
    (request,) = server.requests
    assert (request["path"], request["token"]) == ("/api/conversation/process", "Bearer sesame")
    assert request["text"].startswith("Turn off the kitchen lights")


def test_door_unlock_requires_confirmation_but_status_query_does_not(driver, server):
    assert driver("Unlock the front door.").route == Route.ASK
    driver("No.")
    get_final_reply(driver, "Is the garage door open?")
    assert [request["text"].rstrip("?") for request in server.requests] == ["Is the garage door open"]


@pytest.mark.parametrize(
    "utterance",
    [
        "Raise the garage door.",
        "Set the garage door to 100 percent.",
        "Close the garage door.",
        "Turn off the front door lock.",
        "Tell Home Assistant to turn off the alarm.",
        "Tell Home Assistant to turn on the side gate.",
        "Open the big shade.",
        "Tell Home Assistant to unlock TV room.",
        "Tell Home Assistant to turn on the drawbridge.",
        "Turn off the porch.",
        "Tell Home Assistant to turn off Night Watch.",
        "Tell Home Assistant to turn on the drive socket.",
        "Activate the welcome scene.",
        "Tell Home Assistant to open sesame.",  # An alias, which the server does not list.
    ],
)
def test_access_device_requires_confirmation(driver, server, utterance):
    for response, expected_count in (("No.", 0), ("Yes.", 1)):
        result = driver(utterance)
        assert (result.route, result.actions, server.requests) == (Route.ASK, (), [])
        assert result.reply.startswith("Tell Home Assistant")
        driver(response)
        assert len(server.requests) == expected_count


@pytest.mark.parametrize(
    "utterance",
    [
        "Turn on the garage lights.",
        "Turn off the lights in the garage.",
        "Turn on the porch light.",
        "Turn on the porch lantern.",
        "Tell Home Assistant to turn on the aquarium.",
        "Open the bedroom blinds.",
        "Did I lock the front door?",
        "What's the thermostat set to?",
        "Which doors are unlocked?",
    ],
)
def test_other_devices_and_status_questions_need_no_confirmation(driver, server, utterance):
    assert (driver(utterance).route, len(server.requests)) == (Route.COMMAND, 1)


@pytest.mark.parametrize(
    ("entities", "utterance", "expected"),
    [
        (None, "Turn off the porch.", Route.ASK),
        (None, "Turn off the kitchen lights.", Route.COMMAND),
        ("a captive portal", "Turn off the porch.", Route.ASK),
        ([], "Turn off the porch.", Route.COMMAND),
    ],
)
def test_failed_entity_lookup_confirms_unrecognized_targets(driver, server, entities, utterance, expected):
    server.entities = entities
    assert driver(utterance).route == expected


@pytest.mark.parametrize(
    "utterance",
    [
        "How about opening the garage door?",
        "What about unlocking the front door?",
        "Is it possible to open the gate?",
        "Are you able to raise the garage door?",
        "What if we open the garage door?",
        "Is the garage door closed? If so, raise it.",
        "Is the garage door shut open it",
        "How do I turn off the front door lock?",
    ],
)
def test_question_shaped_order_is_not_sent_unconfirmed(driver, server, utterance):
    assert not is_status_question(utterance)
    get_final_reply(driver, utterance)
    assert all(request["text"].rstrip("?") == "Is the garage door closed" for request in server.requests)


def test_only_operational_failures_are_signaled(server):
    events = []
    driver = DialogueDriver(make_settings(server), emit=events.append)
    get_final_reply(driver, "What's the weather in Atlantis?")
    get_final_reply(driver, "Turn off the porch.")
    server.override = 502, ""
    get_final_reply(driver, "Lights off.")
    failures = [event.reason for event in events if isinstance(event, RequestFailed)]
    assert failures == ["Home Assistant answered with error 502."]


@pytest.mark.parametrize(
    ("utterance", "status", "body", "reason"),
    [
        ("What's the weather?", 429, {"error": True, "reason": "limit"}, "free limit"),
        ("What's the weather?", 502, "", "error 502"),
        ("What's the weather?", 200, "a captive portal", "can't read"),
        ("Lights off.", 401, "", "refused the access token"),
        ("Lights off.", 307, "", "error 307"),
        (
            "Lights off.",
            200,
            make_conversation_response("No such device", "error", code="no_valid_targets"),
            "No such device",
        ),
        (
            "Lights off.",
            200,
            make_conversation_response("Turned off", failed=[{"name": "Lamp"}]),
            "couldn't do that for Lamp",
        ),
    ],
)
def test_service_error_is_reported(driver, server, utterance, status, body, reason):
    server.override = status, body
    assert reason in get_final_reply(driver, utterance)
    assert len(server.requests) == 1


def test_oversized_answer_is_refused(driver, server, monkeypatch):
    monkeypatch.setattr(http, "MAX_RESPONSE_BYTES", 10)
    assert "over my limit" in driver("What's the weather in Paris?").reply


def test_unresponsive_server_times_out(driver, server, monkeypatch):
    monkeypatch.setattr(http, "REQUEST_TIMEOUT_SECONDS", 0.2)
    server.is_responsive.clear()
    assert "can't tell whether that worked" in get_final_reply(driver, "Lights off.")
