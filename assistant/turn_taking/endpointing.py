"""Maps the end-of-turn probability to the silence that ends the turn, and adapts that mapping to the user."""

import math
from dataclasses import dataclass

from assistant.turn_taking import config
from assistant.turn_taking.config import EndpointingTimeouts
from assistant.turn_taking.inputs import TurnPlanned

_MIN_PROBABILITY = 1e-9


@dataclass
class Endpointer:
    """The timeout is linear in the log-odds that the turn continues.

    If pause durations are exponentially distributed, this minimizes the mean delay for a given rate of cut-ins.
    """

    log_odds_bias: float = 0.0  # Raised by each cut-in, and decayed by each other turn.

    def select_silence_timeout(self, plan: TurnPlanned, timeouts: EndpointingTimeouts) -> float:
        """Return the seconds of silence after which the user's turn ends."""
        if plan.is_irreversible:
            return timeouts.maximum
        probability = min(max(plan.end_of_turn_probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
        log_odds = math.log(probability / (1 - probability)) - self.log_odds_bias
        timeout = timeouts.at_even_odds - timeouts.seconds_per_log_odds * log_odds
        minimum = timeouts.command_minimum if plan.is_command else timeouts.chat_minimum
        return min(max(timeout, minimum), timeouts.maximum)

    def record_turn(self, follows_cut_in: bool) -> None:
        """Update the bias. `follows_cut_in` means that the turn continues one whose response had started."""
        if follows_cut_in:
            self.log_odds_bias = min(self.log_odds_bias + config.CUT_IN_BIAS_STEP, config.MAX_CUT_IN_BIAS)
        else:
            self.log_odds_bias *= config.CUT_IN_BIAS_DECAY
