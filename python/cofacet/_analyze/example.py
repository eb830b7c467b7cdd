"""The built-in example: made-up readings of a machine that idles, or runs one of two cycles."""

import numpy as np

NAME = "the built-in example"


def machine_readings() -> dict[str, np.ndarray]:
    """Two pieces and two loops, with an identifier and a text column beside the measurements."""
    rng = np.random.default_rng(7)
    mode = rng.choice(["wash", "rinse", "idle"], size=900, p=[0.52, 0.38, 0.1])
    phase = rng.uniform(0, 2 * np.pi, len(mode))
    across, along = np.cos(phase), np.sin(phase)
    centres = np.select(
        [mode == "wash", mode == "rinse"],
        [
            [62 + 14 * across, 40 + 14 * along, 30 + 4 * along],
            [37 + 11 * across, 40 + 11 * along, 30 - 3 * along],
        ],
        default=np.array([[22], [18], [24]]),
    )
    temperature, pressure, vibration = np.round(rng.normal(centres, 1.1), 2)
    return {
        "reading": np.arange(len(mode)),
        "mode": mode,
        "temperature": temperature,
        "pressure": pressure,
        "vibration": vibration,
    }
