"""Verbs that begin a task, as an item of a to-do list does."""

from assistant.language.en.lexicon import make_word_set

# Includes irregular past participles.
ACTION_VERBS = make_word_set(
    """activate add adjust alert apply archive arrange block book brew buy call cancel charge clean close confirm
    connect contact copy delete deliver deposit dial dim disable dispatch donate download email empty enable feed file
    forward hail heat hire install invite launch lock log mail message move mute notify open order pay phone ping
    place post preheat print publish purchase record refill register remind remove rename renew rent reply reschedule
    reserve restart ring save scan schedule sell send set ship sign submit subscribe switch sync text transfer turn
    tweet uninstall unlock unsubscribe update upload vacuum water wire withdraw bought fed paid rang rung sent sold
    withdrawn"""
)
