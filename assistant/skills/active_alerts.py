"""Ringing alerts. They are persisted so that they survive a restart and any process can silence them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from assistant.language.en.reply_formatting import listing
from assistant.storage.collections import Collection, Edit, Store

# A silenced alert stays snoozable for this long, because pressing the talk key to say "snooze" silences it first.
SNOOZE_WINDOW_SECONDS = 120
_MAX_ANNOUNCED_ALERTS = 3


@dataclass(frozen=True)
class RingingAlert:
    skill: str
    text: str
    silenced_at: float | None = None


def get_alert_collection(store: Store) -> Collection[RingingAlert]:
    return store.collection("ringing", RingingAlert, urgent=True)


def get_active_alert_texts(store: Store, skill: str | None = None) -> tuple[str, ...]:
    active_alerts = (alert for alert in get_alert_collection(store).all().values() if alert.silenced_at is None)
    return tuple(alert.text for alert in active_alerts if skill in (None, alert.skill))


def start_alerts(store: Store, skill: str, alert_texts: Sequence[str]) -> list[str]:
    """Store an alert for each of `alert_texts`, and return the announcements to speak."""
    get_alert_collection(store).write({store.new_key(): RingingAlert(skill, text) for text in alert_texts})
    if len(alert_texts) <= _MAX_ANNOUNCED_ALERTS:
        return list(alert_texts)
    summary = listing([text.rstrip(".") for text in alert_texts], most=_MAX_ANNOUNCED_ALERTS + 1)
    return [f"{len(alert_texts):,} things came due: {summary}."]


def build_silence_edit(store: Store, now: datetime) -> Edit[RingingAlert]:
    active_alerts = {
        key: alert for key, alert in get_alert_collection(store).all().items() if alert.silenced_at is None
    }
    return get_alert_collection(store).edit(
        {key: replace(alert, silenced_at=now.timestamp()) for key, alert in active_alerts.items()}
    )


def remove_expired_alerts(store: Store, now: datetime) -> None:
    silence_times = ((key, alert.silenced_at) for key, alert in get_alert_collection(store).all().items())
    if expired_keys := [
        key
        for key, silenced_at in silence_times
        if silenced_at is not None and abs(now.timestamp() - silenced_at) > SNOOZE_WINDOW_SECONDS
    ]:
        get_alert_collection(store).remove(*expired_keys)
