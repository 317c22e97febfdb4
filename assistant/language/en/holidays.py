"""Named holidays. Where countries differ, the date is that of the United States."""

from assistant.entities.dates import (
    LAST_INDEX,
    MONDAY,
    SUNDAY,
    THURSDAY,
    DayOfMonth,
    Easter,
    Holiday,
    MonthExpression,
    NthWeekday,
    OffsetDate,
)
from assistant.entities.grammar import match_phrases


def _make_fixed_holiday(name: str, month: int, day: int) -> Holiday:
    return Holiday(
        name, lambda year, year_offset: DayOfMonth(day, MonthExpression(month, year, year_offset=year_offset))
    )


def _make_weekday_holiday(name: str, nth: int, weekday: int, month: int, day_offset: int = 0) -> Holiday:
    return Holiday(
        name,
        lambda year, year_offset: OffsetDate(
            NthWeekday(nth, weekday, MonthExpression(month, year, year_offset=year_offset)), day_offset
        ),
    )


def _make_easter_holiday(name: str, day_offset: int) -> Holiday:
    return Holiday(
        name,
        lambda year, year_offset: OffsetDate(Easter(MonthExpression(4, year, year_offset=year_offset)), day_offset),
    )


# After one of these words, "New Year" or "Easter" refers to a different date.
OTHER_CALENDARS = "chinese|lunar|jewish|persian|islamic|orthodox|greek|russian|indian|mexican"

HOLIDAY = match_phrases(
    {
        "the? new year|years|year's day?": _make_fixed_holiday("New Year's Day", 1, 1),
        "new year|years|year's eve": _make_fixed_holiday("New Year's Eve", 12, 31),
        "martin luther king jr|junior? day": _make_weekday_holiday("Martin Luther King Day", 3, MONDAY, 1),
        "mlk day": _make_weekday_holiday("Martin Luther King Day", 3, MONDAY, 1),
        "australia day": _make_fixed_holiday("Australia Day", 1, 26),
        "groundhog day": _make_fixed_holiday("Groundhog Day", 2, 2),
        "saint|st? valentine's|valentines day?": _make_fixed_holiday("Valentine's Day", 2, 14),
        "president's|presidents day": _make_weekday_holiday("Presidents' Day", 3, MONDAY, 2),
        "mardi gras": _make_easter_holiday("Mardi Gras", -47),
        "pancake|shrove day|tuesday": _make_easter_holiday("Shrove Tuesday", -47),
        "ash wednesday": _make_easter_holiday("Ash Wednesday", -46),
        "mothering sunday": _make_easter_holiday("Mothering Sunday", -21),
        "saint|st patrick's|patricks|paddy's day": _make_fixed_holiday("Saint Patrick's Day", 3, 17),
        "palm sunday": _make_easter_holiday("Palm Sunday", -7),
        "good friday": _make_easter_holiday("Good Friday", -2),
        "easter sunday|day?": _make_easter_holiday("Easter", 0),
        "easter monday": _make_easter_holiday("Easter Monday", 1),
        "pentecost|whitsun": _make_easter_holiday("Pentecost", 49),
        "april fool's|fools day?": _make_fixed_holiday("April Fools' Day", 4, 1),
        "earth day": _make_fixed_holiday("Earth Day", 4, 22),
        "anzac day": _make_fixed_holiday("Anzac Day", 4, 25),
        "may day": _make_fixed_holiday("May Day", 5, 1),
        "international? worker's|workers day": _make_fixed_holiday("May Day", 5, 1),
        "cinco de mayo": _make_fixed_holiday("Cinco de Mayo", 5, 5),
        "mother's|mothers day": _make_weekday_holiday("Mother's Day in the US", 2, SUNDAY, 5),
        "memorial day": _make_weekday_holiday("Memorial Day", LAST_INDEX, MONDAY, 5),
        "father's|fathers day": _make_weekday_holiday("Father's Day in the US", 3, SUNDAY, 6),
        "juneteenth": _make_fixed_holiday("Juneteenth", 6, 19),
        "canada day": _make_fixed_holiday("Canada Day", 7, 1),
        "independence day": _make_fixed_holiday("Independence Day in the US", 7, 4),
        "bastille day": _make_fixed_holiday("Bastille Day", 7, 14),
        "labor|labour day": _make_weekday_holiday("Labor Day in the US", 1, MONDAY, 9),
        "columbus day": _make_weekday_holiday("Columbus Day", 2, MONDAY, 10),
        "indigenous people's|peoples day": _make_weekday_holiday("Indigenous Peoples' Day", 2, MONDAY, 10),
        "canadian thanksgiving": _make_weekday_holiday("Canadian Thanksgiving", 2, MONDAY, 10),
        "halloween|hallowe'en": _make_fixed_holiday("Halloween", 10, 31),
        "bonfire night": _make_fixed_holiday("Bonfire Night", 11, 5),
        "guy fawkes day|night": _make_fixed_holiday("Guy Fawkes Night", 11, 5),
        "veteran's|veterans day": _make_fixed_holiday("Veterans Day", 11, 11),
        "remembrance|armistice day": _make_fixed_holiday("Remembrance Day", 11, 11),
        "thanksgiving day?": _make_weekday_holiday("Thanksgiving", 4, THURSDAY, 11),
        "black friday": _make_weekday_holiday("Black Friday", 4, THURSDAY, 11, day_offset=1),
        "cyber monday": _make_weekday_holiday("Cyber Monday", 4, THURSDAY, 11, day_offset=4),
        "christmas|xmas eve": _make_fixed_holiday("Christmas Eve", 12, 24),
        "christmas|xmas day?": _make_fixed_holiday("Christmas", 12, 25),
        "boxing day": _make_fixed_holiday("Boxing Day", 12, 26),
    }
)
