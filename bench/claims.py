#!/usr/bin/env python3
"""Times tlc beside z3 on the claims in testdata/claims, and on a twin of each with one small change.

z3 gets the goals that `tlc compile --emit smt` prints. Each tool has 5 s of CPU time for a claim, and
the time of starting its process counts. See docs/performance.md for the figures.
"""

import argparse
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SECONDS = 5
CORPUS = Path(__file__).parent.parent / "testdata" / "claims"
CHANGES = {
    " + ": " - ",
    " - ": " + ",
    "min": "max",
    "max": "min",
    " <= ": " < ",
    " & ": " | ",
    " ^ ": " | ",
}


@dataclass
class Answer:
    verdict: str  # proved, refuted or undecided
    seconds: float


def timed(
    command: list[str], text: str = ""
) -> tuple[subprocess.CompletedProcess[str], float]:
    """Runs a command within the limit, and returns its CPU time too."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    before = used()
    done = subprocess.run(
        command,
        input=text,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=limit,
    )
    return done, used() - before


def ask_tlc(tlc: str, path: Path) -> Answer | None:
    """Returns None for a program that is an error, as a twin may be."""
    done, seconds = timed([tlc, "compile", str(path)])
    if done.returncode == 2:
        return None
    return Answer(
        {0: "proved", 1: "refuted"}.get(done.returncode, "undecided"), seconds
    )


def ask_z3(tlc: str, path: Path) -> Answer:
    queries = subprocess.run(
        [tlc, "compile", str(path), "--emit", "smt"],
        capture_output=True,
        text=True,
        check=False,
    )
    done, seconds = timed(["z3", "-in"], queries.stdout)
    answers = done.stdout.split()
    if "sat" in answers:
        return Answer("refuted", seconds)
    complete = answers == ["unsat"] * queries.stdout.count("(check-sat") and bool(
        queries.stdout
    )
    return Answer("proved" if complete else "undecided", seconds)


def twin(program: str, rng: random.Random) -> str:
    """Changes one operator or number in the body of the last claim. The result is usually false."""
    start = program.rindex("->")
    pattern = "|".join([*map(re.escape, CHANGES), r"\b\d+\b"])
    places = list(re.compile(pattern).finditer(program, start))
    if not places:
        return ""
    place = rng.choice(places)
    new = CHANGES.get(place[0]) or str(int(place[0]) + 1)
    return program[: place.start()] + new + program[place.end() :]


def row(name: str, columns: list[list[Answer]]) -> str:
    cells = [name, str(len(columns[0]))]
    for answers in filter(None, columns):
        decided = sum(answer.verdict != "undecided" for answer in answers)
        median = statistics.median(answer.seconds for answer in answers)
        cells += [
            f"{decided} ({decided / len(answers):.1%})",
            f"{median * 1000:.0f} ms",
        ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tlc")
    parser.add_argument("--without-z3", action="store_true")
    parser.add_argument(
        "--every", type=int, default=1, help="take one claim in this many"
    )
    args = parser.parse_args()

    disagreements = 0
    print(
        "| claims | count | tlc decides | median | z3 decides | median |\n|---|---|---|---|---|---|"
    )
    for corpus in sorted(CORPUS.glob("*.txt"), reverse=True):
        lines = [
            line.partition("#")[0].strip()
            for line in corpus.read_text(encoding="utf-8").splitlines()
        ]
        programs = list(filter(None, lines))[:: args.every]
        rng = random.Random(1)
        twins = [twin(program, rng) for program in programs]
        for name, group in (corpus.stem, programs), (f"twins of {corpus.stem}", twins):
            ours: list[Answer] = []
            theirs: list[Answer] = []
            for program in filter(None, group):
                with tempfile.TemporaryDirectory() as folder:
                    path = Path(folder, "claim.tl")
                    path.write_text(program, encoding="utf-8")
                    answer = ask_tlc(args.tlc, path)
                    if answer is None:
                        continue
                    ours.append(answer)
                    if not args.without_z3:
                        theirs.append(ask_z3(args.tlc, path))
                if answer.verdict == "undecided":
                    print(f"undecided: {program}", file=sys.stderr)
                if theirs and {answer.verdict, theirs[-1].verdict} == {
                    "proved",
                    "refuted",
                }:
                    disagreements += 1
                    print(f"tlc and z3 disagree: {program}", file=sys.stderr)
            print(row(name, [ours, theirs]), flush=True)
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
