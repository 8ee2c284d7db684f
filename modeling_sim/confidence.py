"""From the belief in a slot's likeliest value to the probability that the value is right."""

from collections.abc import Callable
from typing import Any

_MARGIN = 1e-4  # a belief of exactly 1 is still no proof


def platt(belief: Any, slope: float, scale: float) -> Any:
    """Platt scaling of a number or an array: the odds become `scale * odds ** slope`."""
    odds = scale * ((belief + _MARGIN) / (1 - belief + _MARGIN)) ** slope
    return odds / (1 + odds)


def calibrator(config: Any) -> Callable[[float, bool], float]:
    """A function of the belief, and of whether the slot is set."""
    if config.format_version == 1:
        ceiling, power = config.confidence_ceiling, config.confidence_power
        return lambda belief, is_set: ceiling**is_set * belief**power
    slope, scale = config.confidence_slope, config.confidence_scale
    return lambda belief, _: platt(belief, slope, scale)
