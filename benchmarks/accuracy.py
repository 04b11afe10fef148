"""Scores a model on a test split, as it is and scaled to 1920x1080.

python benchmarks/accuracy.py CEYMO/test [EXPORT]
"""

import sys
import tempfile
from pathlib import Path

from common import finish, report
from frames import write_1080p_copy

import roadmark

if __name__ == "__main__":
    split, model = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None
    with tempfile.TemporaryDirectory() as scratch:
        write_1080p_copy(split, Path(scratch, "1080p"))
        for title, folder in {"As it is": split, "At 1920x1080": Path(scratch, "1080p")}.items():
            found = roadmark.detect_files(folder / "images", Path(scratch, title), roadmark.Detector.load(model)).folder
            scores = roadmark.evaluate(folder / "polygon_annotations", found)
            report(f"{title}: F1", 100 * scores.overall.f1, at_least=70 if model else 92.5)
            report(f"{title}: macro F1", 100 * scores.macro_f1, at_least=None if model else 92)
            print(
                f"  precision {100 * scores.overall.precision:.2f}, recall {100 * scores.overall.recall:.2f};", end=" "
            )
            print(
                ", ".join(f"{name} {100 * counts.f1:.1f} ({counts.true})" for name, counts in scores.by_class.items())
            )
    finish()
