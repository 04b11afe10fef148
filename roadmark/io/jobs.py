"""A job over many files: it finds its inputs, works through them on all cores, and goes on past the bad ones."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.progress import map_attempting
from roadmark.io.files import PathLike, list_files, local_path, local_paths, require_present
from roadmark.io.outputs import OutputFolder, without_own_results

log = logging.getLogger(__name__)

Result = TypeVar("Result")


def find_inputs(
    sources: PathLike | Sequence[PathLike],
    kind: str,
    suffixes: Collection[str],
    unread: Mapping[str, str],
    problems: list[str] | None,
    companions: Collection[str] = (),
) -> list[Path]:
    """The files that `sources` name, and those with one of `suffixes` in their folders, but no results of roadmark's.

    Args:
        kind: What the files are, for messages.
        unread: Advice by suffix, for formats that users would expect to be read. Such a file is a problem, unless it
            has a twin that is read.
        problems: Gains those, and the folders that cannot be read. Without it, they are an error.
        companions: The suffixes of files that the caller reads beside them.
    """
    roots = local_paths(sources)
    files: dict[str, Path] = {}
    others: list[Path] = []
    failed: list[str] = []
    for root in map(require_present, roots):
        before = len(failed)
        found = list_files(root, failed) if root.is_dir() else None
        wanted = [root] if found is None else [path for path in found if path.suffix.lower() in suffixes]
        rest = [path for path in found or () if path.suffix.lower() not in suffixes]
        if not wanted and len(failed) == before and not any(path.suffix.lower() in unread for path in rest):
            raise RoadmarkError(f"{root}: holds no {kind}")
        files |= {os.path.abspath(path): path for path in wanted}
        others += rest

    inputs = without_own_results(files.values())
    stems = {os.path.splitext(path)[0] for path in inputs}
    passed_over = Counter({"of roadmark's own results": len(files) - len(inputs)})
    for path in without_own_results(dict.fromkeys(path for path in others if os.path.abspath(path) not in files)):
        if (suffix := path.suffix.lower()) in unread and os.path.splitext(path)[0] not in stems:
            failed.append(f"{path}: {suffix} files are not read; {unread[suffix]}")
        elif suffix not in companions:
            passed_over[suffix or "without a suffix"] += 1
    if failed and (problems is None or not inputs):
        raise RoadmarkError("\n  ".join(failed))
    if not inputs:
        raise RoadmarkError(f"{first_few(roots)}: no {kind} but roadmark's own results, which are never input")
    if problems is not None:
        problems += failed
    if counts := [f"{count} {what}" for what, count in passed_over.most_common() if count]:
        log.info("Passed over files that are no input: %s", first_few(counts, 8))
    return inputs


class FileJob:
    """Writes each input's results. An input that fails is named in `problems`, and keeps its earlier results."""

    def __init__(self, out: PathLike, command: str, problems: list[str]) -> None:
        self.output = OutputFolder(local_path(out), command)
        self.problems = problems
        self._results: Mapping[Path, Sequence[str]] = {}
        self._failed: set[Path] = set()

    @contextmanager
    def running(
        self, results: Mapping[Path, Sequence[str]], claimed: Iterable[str], *, is_joint: bool = False
    ) -> Iterator[None]:
        """If every input fails, a folder with earlier results stays as it is.

        Args:
            results: The names of the files that belong to each input.
            claimed: All that this run will write. None may be the user's.
            is_joint: The results depend on all inputs, so earlier ones are set aside if there are new problems.
        """
        self._results = results
        with self.output.replacing(claimed, self.problems if is_joint else ()):
            yield
            if self._failed.issuperset(results) and self.output.earlier_results():
                self.output.cancel()
                log.warning("%s: no input could be used, so the earlier results stay as they were", self.output.folder)

    def map(
        self, work: Callable[[Path], Result], inputs: Sequence[Path], description: str, unit: str = " images"
    ) -> Iterator[Result | None]:
        """`work` for each input, in order and with progress. One that fails gives None."""
        for path, result in zip(inputs, map_attempting(work, inputs, description, unit), strict=True):
            if isinstance(result, RoadmarkError):
                self.fail(path, result)
                yield None
            else:
                yield result

    def fail(self, path: Path, error: RoadmarkError) -> None:
        self.problems.append(str(error))
        self._failed.add(path)
        self.output.keep(self._results[path])
