"""Long seeded walks of the simulation in tests/simulation/.

    python -m benchmarks.simulation [--walks 50] [--steps 60] [--seed 1]

A walk that fails prints every request that led there. The same seed takes the same walks again.
"""

import argparse
import os
from pathlib import Path

import pytest

_WALKS = Path(__file__).parents[1] / "tests" / "simulation"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=50)
    parser.add_argument("--steps", type=int, default=60, help="the most in one walk")
    parser.add_argument("--seed", type=int, default=1)
    for name, number in vars(parser.parse_args()).items():
        os.environ[f"SIMULATION_{name.upper()}"] = str(number)
    return pytest.main([str(_WALKS), "-q", "--tb=short", "--show-capture=no"])


if __name__ == "__main__":
    raise SystemExit(main())
