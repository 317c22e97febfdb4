"""Open-Meteo's geocoding and forecast APIs. Its data is under CC BY 4.0."""

import datetime as dt
from functools import lru_cache
from typing import NamedTuple

from assistant.builtin_skills.common.http import ResponseModel, request_json
from assistant.errors import NotFoundError
from assistant.language.en.region_codes import expand_region_code
from assistant.text.names import tokenize_name

MAX_DAYS_AHEAD = 15  # Open-Meteo forecasts 16 days, including today.
_STATUS_MESSAGES = {429: "Open-Meteo's free limit has been reached. Try again later."}
_MAX_REGION_WORDS = 2
# WMO weather codes, in the groups that Open-Meteo uses.
_WEATHER_CODE_DESCRIPTIONS = {
    (0,): "clear",
    (1,): "mostly clear",
    (2,): "partly cloudy",
    (3,): "overcast",
    (45, 48): "foggy",
    (51, 53, 55): "drizzly",
    (56, 57, 66, 67): "icy, with freezing rain",
    (61, 63): "rainy",
    (65, 82): "very rainy",
    (80, 81): "showery",
    (71, 73, 75, 77, 85, 86): "snowy",
    (95, 96, 99): "stormy",
}


class Location(ResponseModel):
    name: str
    latitude: float = 0  # Open-Meteo omits a field that is zero.
    longitude: float = 0
    admin1: str = ""
    country: str = ""
    country_code: str = ""

    def is_in_region(self, region_words: list[str]) -> bool:
        known_words = {word for name in (self.admin1, self.country, self.country_code) for word in tokenize_name(name)}
        # "In" is a preposition before another word, and otherwise Indiana or India.
        words = [word for word in region_words[:-1] if word not in ("in", "the")] + region_words[-1:]
        return all(
            any(set(tokenize_name(name)) <= known_words for name in (word, *expand_region_code(word))) for word in words
        )


class CurrentWeather(ResponseModel):
    time: dt.datetime  # In the location's time zone.
    temperature_2m: float
    weather_code: int | None = None


class DayForecast(NamedTuple):
    conditions: str
    min_temperature: int
    max_temperature: int
    precipitation_percent: int | None
    wind_speed: float | None


class DailyForecast(ResponseModel):
    """One list per variable, indexed like `time`. Values for distant days may be None."""

    time: list[dt.date]
    weather_code: list[int | None]
    temperature_2m_max: list[float | None]
    temperature_2m_min: list[float | None]
    precipitation_probability_max: list[int | None]
    wind_speed_10m_max: list[float | None]

    def get_day(self, day: dt.date) -> DayForecast | None:
        """Return None if there are no temperatures for `day`."""
        if day not in self.time:
            return None
        index = self.time.index(day)
        min_temperature, max_temperature = self.temperature_2m_min[index], self.temperature_2m_max[index]
        if min_temperature is None or max_temperature is None:
            return None
        return DayForecast(
            describe_weather_code(self.weather_code[index]),
            round(min_temperature),
            round(max_temperature),
            self.precipitation_probability_max[index],
            self.wind_speed_10m_max[index],
        )


class Forecast(ResponseModel):
    current: CurrentWeather
    daily: DailyForecast


class _GeocodingResponse(ResponseModel):
    results: tuple[Location, ...] = ()  # Omitted from the response when nothing matches.


def describe_weather_code(code: int | None) -> str:
    return next((description for codes, description in _WEATHER_CODE_DESCRIPTIONS.items() if code in codes), "")


@lru_cache(maxsize=32)
def geocode_location(server: str, location_name: str) -> Location:
    """Look up `location_name` on `server`.

    The API accepts only a bare name, so the region in "Paris, Texas" or "Paris Texas" is matched locally.
    """
    name, comma, region = location_name.partition(",")
    words = name.split()
    for split_index in range(len(words), max(0, len(words) - 1 - (0 if comma else _MAX_REGION_WORDS)), -1):
        query = {"name": " ".join(words[:split_index]), "count": 20, "language": "en"}
        candidates = request_json(
            "Open-Meteo", "GET", f"{server}/v1/search", _GeocodingResponse, _STATUS_MESSAGES, params=query
        ).results
        region_words = tokenize_name(" ".join([*words[split_index:], region]).replace(".", ""))
        if location := next((candidate for candidate in candidates if candidate.is_in_region(region_words)), None):
            return location
    raise NotFoundError(f"I can't find a place called {location_name}.")


def fetch_forecast(server: str, location: Location, imperial: bool) -> Forecast:
    query = {
        "latitude": location.latitude,
        "longitude": location.longitude,
        "current": "temperature_2m,weather_code",
        "daily": ",".join(name for name in DailyForecast.model_fields if name != "time"),
        "temperature_unit": "fahrenheit" if imperial else "celsius",
        "wind_speed_unit": "mph" if imperial else "kmh",
        "timezone": "auto",
        "forecast_days": MAX_DAYS_AHEAD + 1,
    }
    return request_json("Open-Meteo", "GET", f"{server}/v1/forecast", Forecast, _STATUS_MESSAGES, params=query)
