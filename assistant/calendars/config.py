"""The `[skills.calendar]` settings."""

from collections import Counter
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr, model_validator

CALENDAR_SKILL = "calendar"

_PASSWORD_SECRET_NAME = "password.{name}"
_ADDRESS_SECRET_NAME = "address.{name}"


def validate_server_url(url: str) -> str:
    """Return `url` stripped. Raise ValueError unless it is HTTPS, or HTTP to a host on the local network."""
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("an address starts with https://")
    if parts.scheme == "http" and not _is_local_host(parts.hostname):
        raise ValueError("an address outside your own network must start with https://")
    return url


def _is_local_host(hostname: str) -> bool:
    try:
        return ip_address(hostname).is_private
    except ValueError:
        return "." not in hostname or hostname.endswith((".local", ".lan", ".home.arpa"))


def _reject_embedded_password(url: str) -> str:
    if urlsplit(url).password:
        raise ValueError("the password belongs in the password field, not in the address")
    return url


class Account(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, title="Name", examples=["Work"])
    address: Annotated[str, AfterValidator(validate_server_url), AfterValidator(_reject_embedded_password)] = Field(
        title="Server address", examples=["https://caldav.example.com"]
    )
    username: str = Field(min_length=1, title="User name")
    password: SecretStr = Field(
        SecretStr(""), title="Password", exclude=True, json_schema_extra={"secret_name": _PASSWORD_SECRET_NAME}
    )

    @property
    def secret_name(self) -> str:
        return _PASSWORD_SECRET_NAME.format(name=self.name)


class Subscription(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, title="Name", examples=["Family"])
    address: SecretStr = Field(
        SecretStr(""),
        title="Address",
        description="The calendar's secret or public iCal address, starting with https:// or webcal://",
        exclude=True,
        json_schema_extra={"secret_name": _ADDRESS_SECRET_NAME},
    )

    @property
    def secret_name(self) -> str:
        return _ADDRESS_SECRET_NAME.format(name=self.name)


class CalendarSettings(BaseModel):
    files: list[Path] = Field([], title="Calendar files", description="Files that end in .ics.")
    accounts: list[Account] = Field(
        [], title="CalDAV accounts", description="Such as iCloud, Fastmail, Nextcloud or Radicale."
    )
    subscriptions: list[Subscription] = Field(
        [], title="Subscriptions", description="Read-only calendars, such as those that Google and Outlook publish."
    )
    default_calendar: str = Field(
        "", title="Add new events to", description="A calendar's name. If empty, the first that can be written to."
    )
    event_minutes: int = Field(60, ge=5, le=480, multiple_of=5, title="Length of a new event (minutes)")
    day_start_hour: int = Field(9, ge=0, le=23, title="Look for free time from (hour)")
    day_end_hour: int = Field(18, ge=1, le=24, title="Look for free time until (hour)")
    sync_minutes: int = Field(5, ge=1, le=1440, title="Check for changes every (minutes)")

    @property
    def has_sources(self) -> bool:
        return bool(self.files or self.accounts or self.subscriptions)

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        name_counts = Counter([*(item.name for item in self.accounts), *(item.name for item in self.subscriptions)])
        if duplicate_names := [name for name, count in name_counts.items() if count > 1]:
            raise ValueError(f"two calendars are named {duplicate_names[0]}")
        if self.day_end_hour <= self.day_start_hour:
            raise ValueError("the day must end after it starts")
        return self
