import zoneinfo
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from assistant.events import Route
from assistant.language.en import places
from assistant.skills.scheduler import get_local_time
from tests.support.dialogue_driver import DialogueDriver


@pytest.fixture(scope="module")
def shared_driver():
    return DialogueDriver()


@pytest.fixture
def driver(shared_driver):
    shared_driver.manager.reset()
    return shared_driver


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("Mumbai", "Asia/Kolkata"),
        ("São Paulo", "America/Sao_Paulo"),
        ("the Netherlands", "Europe/Amsterdam"),
        ("Scotland", "Europe/London"),
        ("Ohio", "America/New_York"),
        ("LA", "America/Los_Angeles"),
        ("Saint Louis", "America/Chicago"),
        ("Portland", "America/Los_Angeles"),
        ("Portland, Maine", "America/New_York"),
        ("Paris Texas", "America/Chicago"),
        ("Perth, Australia", "Australia/Perth"),
        ("London, Ontario", "America/Toronto"),
        ("Tbilisi, Georgia", "Asia/Tbilisi"),
        ("Filadelfia", "America/New_York"),
        ("Pacific standard time", "America/Los_Angeles"),
    ],
)
def test_location_name_resolves_to_time_zone(name, zone):
    assert places.find_location(name).zones[0] == ZoneInfo(zone)


@pytest.mark.parametrize("name", ["Narnia", "the kitchen", "the morning", "my meeting", "Mars", ""])
def test_unknown_location_resolves_to_none(name):
    assert places.find_location(name) is None


def test_every_listed_zone_exists():
    assert all(ZoneInfo(zone) for _, zones in places._get_location_index().values() for zone in zones)


@pytest.mark.parametrize(
    ("question", "expected_reply"),
    [
        ("What time is it?", "It's 2 PM."),
        ("What time is it in UTC+5:30?", "It's 12:30 AM tomorrow in UTC+05:30."),
        ("What time will it be in 12 hours?", "That's 2 AM tomorrow."),
        ("What time is it in Narnia?", "I don't know the time zone of Narnia. Try a large city near it."),
        ("Which date is today?", "It's Wednesday, March 10th."),
        ("What's the date?", "It's Wednesday, March 10th."),
        ("What year is it?", "It's 2027."),
        ("What day is Christmas?", "Christmas is on Saturday, December 25th."),
        ("How many days until Easter?", "18 days. Easter is on Sunday, March 28th."),
        ("How many days since March 1st?", "9 days ago. That was Monday, March 1st."),
        ("What day of the week was July 4th, 1776?", "That was Thursday, July 4th, 1776."),
        ("What time was it three hours ago?", "That was 11 AM."),
        ("What time is 45 minutes after 3:30 pm?", "That's 4:15 PM."),
        ("How many hours until midnight?", "10 hours."),
        ("How many months until Christmas?", "9 months and 15 days. Christmas is on Saturday, December 25th."),
        ("How many days between March 3rd and April 20th?", "48 days."),
        ("How many days are in February?", "February 2027 had 28 days."),
        ("How many days are left this month?", "21 days to go in March 2027, after today."),
        ("How many days until the end of the year?", "296 days. That is Friday, December 31st."),
        ("How many days till next month?", "22 days. That is Thursday, April 1st."),
        ("Is next year a leap year?", "2028 is a leap year. The next is 2032."),
        ("What day was October 14th 1066?", "I can't say: my calendar begins in 1583."),
        ("What day was June 15th 1215?", "I can't say: my calendar begins in 1583."),
        ("What day is it in a million days?", "That is beyond my calendar. Which day do you mean?"),
        ("What day is February 30th?", "February has no day 30. Which day do you mean?"),
    ],
)
def test_time_and_date_questions_get_expected_replies(driver, question, expected_reply):
    assert driver(question).reply == expected_reply


@pytest.mark.parametrize(
    ("question", "expected_reply"),
    [
        ("What's the time in Kathmandu?", "It's 12:45 AM tomorrow in Kathmandu."),
        ("What time is it in Canada?", "It's 2 PM in Toronto, 11 AM in Vancouver and 12 PM in Edmonton."),
        ("When it's 9 am in London, what time is it in Tokyo?", "That's 6 PM in Tokyo."),
        ("How many hours ahead is Italy?", "Italy is on UTC plus 1, 6 hours ahead of here. It's 8 PM in Italy."),
        ("I'd like Boston's local time.", "It's 2 PM in Boston."),
        ("Over in the MST zone, what's the time?", "It's 12 PM in MST."),
        ("What time is noon Eastern in Pacific time?", "That's 9 AM in Pacific Time."),
        ("What time is it in London and Tokyo?", "It's 7 PM in London and 4 AM tomorrow in Tokyo."),
        ("What time is it in Trinidad and Tobago?", "It's 3 PM in Trinidad and Tobago."),
    ],
)
def test_time_questions_are_answered_in_requested_zone(driver, question, expected_reply):
    driver.now = driver.now.replace(year=2021)  # Past UTC offsets are stable across tzdata releases.
    assert driver(question).reply == expected_reply


def test_zones_come_from_the_pinned_database():
    assert zoneinfo.TZPATH == ()
    assert get_local_time().utcoffset() == timedelta(0)


def test_follow_up_replaces_location_or_date(driver):
    driver.now = driver.now.replace(year=2021)
    driver("What time is it in Tokyo?")
    assert driver("And London?").reply == "It's 7 PM in London."
    driver("How many days until Christmas?")
    assert driver("And Halloween?").reply.startswith("235 days.")


@pytest.mark.parametrize(
    "question",
    ["What time does the bank close?", "What day is my birthday?", "When is Chinese New Year?", "What is a leap year?"],
)
def test_event_time_question_routes_to_chat(driver, question):
    assert driver(question).route is Route.CHAT


@pytest.mark.parametrize(
    ("questions", "expected_reply"),
    [
        (["When it's 9 am in Tokyo, what time is it here?"], "That's 7 PM the day before here."),
        (["What time is it here if it's 5 pm in Paris?"], "That's 11 AM here."),
        (["What time is it in Paris when it's 9 am here?"], "That's 3 PM in Paris."),
        (["What is 3 pm London time in local time?"], "That's 10 AM here."),
        (["What's 3 pm New York time in London?"], "That's 8 PM in London."),
        (["What's 3 pm in Paris time?"], "That's 9 PM in Paris."),
        (["What's 3 pm Paris time in London?", "And in Tokyo?"], "That's 11 PM in Tokyo."),
        (["What's 3 pm Paris time in London?", "What about 5 pm?"], "That's 4 PM in London."),
        (["What time is it in Auckland?", "What day is it there?"], "It's Thursday, March 11th in Auckland."),
        (["What time is it there?", "Paris"], "It's 8 PM in Paris."),
        (["What time is it in Türkiye?"], "It's 10 PM in Türkiye."),
        (["How many working days until March 31st?"], "15 working days. That is Wednesday, March 31st."),
        (["How many weekdays between April 2nd and April 12th?"], "6 working days."),
        (["How many Mondays are there in April?"], "April 2021 has 4 Mondays."),
        (["How many days from Monday to Thursday?"], "3 days."),
    ],
)
def test_conversions_follow_ups_and_day_counts(driver, questions, expected_reply):
    driver.now = driver.now.replace(year=2021)  # March 10th was also a Wednesday.
    assert [driver(question).reply for question in questions][-1] == expected_reply


@pytest.mark.parametrize(
    "question",
    [
        "How many trading days until Christmas?",
        "What time is it in Tokyo during the Olympics?",
        "How many days until Christmas excluding holidays?",
    ],
)
def test_question_with_unknown_word_is_not_answered(driver, question):
    assert not driver(question).actions
