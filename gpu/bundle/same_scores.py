"""Fail unless two of climseg-eval's JSON files have nearly the same confusion matrix."""

import json
import sys
from pathlib import Path

# Rounding to bfloat16 turns near ties, of which a briefly trained model has many.
MOST_CHANGED = 0.01


def counts(path: str) -> list[int]:
    return [count for row in json.loads(Path(path).read_text())["confusion"] for count in row]


first, second = counts(sys.argv[1]), counts(sys.argv[2])
changed = sum(abs(a - b) for a, b in zip(first, second, strict=True)) / 2 / sum(second)
print(f"{'ok' if changed <= MOST_CHANGED else 'FAIL'}: {changed:.4%} of the pixels changed class")
sys.exit(changed > MOST_CHANGED)
