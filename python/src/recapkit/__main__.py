"""`python -m recapkit easyr1` prints the path of an adapter, for trainers that load rewards from a file."""

import argparse
from pathlib import Path

parser = argparse.ArgumentParser(prog="python -m recapkit", description="Print the path of a reward adapter.")
parser.add_argument("trainer", choices=["verl", "easyr1", "saga", "swift", "ms-swift"])
print(Path(__file__).parent / "rewards" / f"{parser.parse_args().trainer.removeprefix('ms-')}.py")
