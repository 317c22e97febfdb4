"""Weather forecasts from Open-Meteo. Disabled by default."""

import datetime as dt
import re
from typing import Literal

from pydantic import BaseModel, Field

from assistant.builtin_skills.common.http import ServerUrl
from assistant.builtin_skills.weather import open_meteo
from assistant.builtin_skills.weather.open_meteo import MAX_DAYS_AHEAD, DailyForecast, describe_weather_code
from assistant.entities.dates import UnclearTimeError
from assistant.language.en.formatting import format_relative_day
from assistant.skills.api import Context, HarkenError, Missing, Name, Plan, Skill, When
from assistant.skills.examples import load_examples
from assistant.text.sentences import capitalize_first


class Settings(BaseModel):
    place: str = Field("", title="Your town", description="Such as “Leeds” or “Portland, Maine”.")
    units: Literal["metric", "imperial"] = Field("metric", title="Units")
    forecast_server: ServerUrl = Field("https://api.open-meteo.com", title="Forecast server")
    geocoding_server: ServerUrl = Field("https://geocoding-api.open-meteo.com", title="Place-name server")


skill = Skill(
    "weather",
    Settings,
    description="Weather data by Open-Meteo.com, which is sent the name of the place.",
    enabled=False,
    examples=load_examples("weather"),
)

_WEATHER_PATTERN = (
    r"weather|forecast|rain|snow|sun|wind|cloud|fog|storm|thunder|hail|drizzl|frost|freez|humid|hot\b|cold|warm"
    r"|chilly|temperature|degrees|umbrella|coat|jacket|sweater|outside|out\b|high\b|low\b|nice"
)
# A forecast does not answer a question about the climate.
_CLIMATE_PATTERN = r"usual(?:ly)?|typical(?:ly)?|normally|generally|average|climate|time of year|ever"
_LOCAL_PLACE_REFERENCE = re.compile(
    r"(around |out )?here|outside|(at )?home|(my|this|the) (area|town|city|location)|town", re.IGNORECASE
)


@skill.command(
    "get",
    read_only=True,
    requires=rf"^(?!.*\b(?:{_CLIMATE_PATTERN})\b).*\b(?:{_WEATHER_PATTERN})",
)
def get_weather(ctx: Context[Settings], place: Name | None = None, day: When | None = None) -> Plan:
    """Get the weather."""
    location_name = (place if place and not _LOCAL_PLACE_REFERENCE.fullmatch(place) else ctx.settings.place).strip()
    if not location_name:
        raise Missing("place", "For which town?")
    days = _resolve_days(ctx, day)
    return Plan(
        do=lambda: _fetch_weather_report(ctx, location_name, days),
        harmless=True,
        slots={"place": location_name},
        offers={"place": location_name} | ({"time": days[0]} if len(days) == 1 else {}),
        online=ctx.settings.forecast_server,
    )


@skill.names
def list_location_names(ctx: Context[Settings]) -> list[str]:
    return [ctx.settings.place] if ctx.settings.place else []


def _resolve_days(ctx: Context[Settings], day: When | None) -> list[dt.date]:
    """Return the requested dates. An empty list means the current conditions."""
    today = ctx.now.date()
    try:
        first_day = day.date(ctx.now) if day else today
    except UnclearTimeError as error:
        raise Missing("day", str(error)) from error
    if first_day < today:
        raise HarkenError("I only have forecasts, not past weather.")
    if (first_day - today).days > MAX_DAYS_AHEAD:
        raise HarkenError(f"The forecast only goes {MAX_DAYS_AHEAD} days ahead.")
    if re.search(r"\bweekend\b", ctx.heard, re.IGNORECASE):
        return [date for date in _get_date_range(first_day, 7 - first_day.weekday()) if date.weekday() >= 5]
    if re.search(r"\b(this|next|the) week\b(?! on)", ctx.heard, re.IGNORECASE) and "day" not in ctx.heard.lower():
        return _get_date_range(first_day, 5)
    return [first_day] if first_day != today else []


def _get_date_range(first_day: dt.date, day_count: int) -> list[dt.date]:
    return [first_day + dt.timedelta(days=offset) for offset in range(day_count)]


def _fetch_weather_report(ctx: Context[Settings], location_name: str, days: list[dt.date]) -> str:
    location = open_meteo.geocode_location(ctx.settings.geocoding_server, location_name)
    forecast = open_meteo.fetch_forecast(
        ctx.settings.forecast_server, location, imperial=ctx.settings.units == "imperial"
    )
    current_weather = forecast.current
    summaries = [
        summary
        for day in days or [current_weather.time.date()]
        if (summary := _describe_daily_forecast(ctx, forecast.daily, day))
    ]
    if not days:
        conditions = " and ".join(
            filter(
                None,
                (
                    f"{round(current_weather.temperature_2m)} degrees",
                    describe_weather_code(current_weather.weather_code),
                ),
            )
        )
        return " ".join(
            [f"In {location.name} it's {conditions}.", *(f"Today will be {text}." for _, text in summaries)]
        )
    if not summaries:
        raise HarkenError("Open-Meteo has no forecast for that day yet.")
    (first_day, text), *later_summaries = summaries
    return " ".join([f"{first_day} in {location.name}: {text}.", *(f"{day}: {text}." for day, text in later_summaries)])


def _describe_daily_forecast(ctx: Context[Settings], daily: DailyForecast, day: dt.date) -> tuple[str, str] | None:
    """Return the name of `day` and its weather summary, or None if `daily` has no data for it."""
    if not (day_forecast := daily.get_day(day)):
        return None
    conditions, min_temperature, max_temperature, precipitation_percent, wind_speed = day_forecast
    parts = [conditions, f"{min_temperature} to {max_temperature} degrees"]
    if precipitation_percent is not None:
        parts.append(f"chance of {'snow' if conditions == 'snowy' else 'rain'} {precipitation_percent} percent")
    if "wind" in ctx.heard.lower() and wind_speed is not None:
        unit = "miles" if ctx.settings.units == "imperial" else "kilometres"
        parts.append(f"winds of up to {round(wind_speed)} {unit} an hour")
    day_name = format_relative_day(day, ctx.now.date())
    return capitalize_first(day_name), ", ".join(filter(None, parts))
