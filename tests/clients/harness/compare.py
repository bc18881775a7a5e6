"""usage: python -m harness.compare SUBJECT_DIR REFERENCE_DIR LEVELS PERCENT

Every NAME.png of the reference must have a twin in which at most PERCENT of the pixels are more than LEVELS (of 255)
away. A reference may offer NAME~ANYTHING.png as other right answers.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def load(path: Path | str) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGBA")).astype(np.int16)


def percent_off(ours: np.ndarray, theirs: np.ndarray, levels: int) -> float:
    if ours.shape != theirs.shape:
        return 100.0
    return 100 * float((np.abs(ours - theirs).max(axis=2) > levels).mean())


def main(subject: Path, reference: Path, levels: int, limit: float) -> None:
    scores = {}
    for path in sorted(path for path in reference.glob("*.png") if "~" not in path.name):
        theirs = load(path)
        if percent_off(theirs, np.broadcast_to(theirs[0, 0], theirs.shape), levels) < 5 * limit:
            sys.exit(f"the reference {path.name} is blank")
        if not (subject / path.name).exists():
            sys.exit(f"no picture {path.name}")
        ours, answers = load(subject / path.name), [theirs, *map(load, reference.glob(f"{path.stem}~*.png"))]
        scores[path.stem] = min(percent_off(ours, answer, levels) for answer in answers)
    if not scores:
        sys.exit("the reference made no picture")
    listed = ", ".join(f"{name} {score:.2f}%" for name, score in scores.items())
    print(f"pixels over {levels} levels from lavapipe (limit {limit:g}%): {listed}")
    sys.exit(max(scores.values()) > limit)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
