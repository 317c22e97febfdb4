"""Select the rows of the public datasets whose intents no Harken skill supports.

An intent is listed in `SUPPORTED_INTENTS`, and so excluded, if a skill supports a substantial fraction of its requests.
"""

from typing import Literal

from assistant.evaluation.datasets import Row, read_data_set
from benchmarks.common import DATA_DIRECTORY

SUPPORTED_INTENTS = {
    "clinc150": {
        "timers, alarms and reminders": "timer alarm reminder reminder_update calendar calendar_update",
        "calendar": "meeting_schedule schedule_meeting",
        "clock": "time date timezone",
        "lists": "todo_list todo_list_update shopping_list shopping_list_update",
        "volume and media": "change_volume play_music next_song what_song",
        "math": "calculator measurement_conversion",
        "weather and home": "weather smart_home",
        "the dialogue itself": "yes no cancel repeat what_can_i_ask_you",
        "memory": "user_name change_user_name",
    },
    "hwu64": {
        "alarms": "alarm_query alarm_remove alarm_set",
        "calendar and reminders": "calendar_query calendar_remove calendar_set",
        "mail": "email_query email_sendemail",
        "clock": "datetime_convert datetime_query",
        "lists": "lists_createoradd lists_query lists_remove",
        "volume": "audio_volume_down audio_volume_mute audio_volume_up",
        "media": "music_query music_settings play_audiobook play_music play_podcasts play_radio",
        "apps": "play_game",
        "math": "qa_maths",
        "weather": "weather_query",
        "home": "iot_cleaning iot_coffee iot_hue_lightchange iot_hue_lightdim iot_hue_lightoff iot_hue_lighton"
        " iot_hue_lightup iot_wemo_off iot_wemo_on",
        "the dialogue itself": "general_affirm general_commandstop general_negate general_repeat",
    },
    "banking77": {},
}


def load_unsupported_rows(dataset_name: str, split: Literal["train", "dev", "test"]) -> list[Row]:
    supported_intents = " ".join(SUPPORTED_INTENTS[dataset_name].values()).split()
    return [
        row
        for row in getattr(read_data_set(DATA_DIRECTORY / "text" / dataset_name), split)
        if row.intent not in supported_intents
    ]
