"""All the jobs by name, and the report on those that ran."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from marcopolo.errors import InputError
from marcopolo_sim.report.page import Section, Table, write_page
from marcopolo_sim.verification.coverage import coverage_jobs
from marcopolo_sim.verification.jobs import Findings, Jobs, Scope
from marcopolo_sim.verification.mutation import mutation_jobs
from marcopolo_sim.verification.other_tools import tool_jobs
from marcopolo_sim.verification.paper import paper_jobs
from marcopolo_sim.verification.proofs import proof_jobs
from marcopolo_sim.verification.soak import soak_jobs

PARTS = {
    "proofs": proof_jobs,
    "paper": paper_jobs,
    "coverage": coverage_jobs,
    "mutation": mutation_jobs,
    "soak": soak_jobs,
    "tools": tool_jobs,
}
COLUMNS = "Job", "Check", "Result", "Finding"
_COUNTS = "proofs", "proofs_passed", "mutants", "mutants_caught", "mutants_harmless", "soak_cycles", "mismatches"


def choose_jobs(names: Sequence[str], learners: Sequence[str], scope: Scope) -> Jobs:
    """A name is a job's, `part/learner/job`, or its start. With no names, all are chosen."""
    jobs = {
        f"{part}/{learner}/{name}": job
        for part, part_jobs in PARTS.items()
        for learner in learners
        for name, job in part_jobs(learner, scope).items()
    }
    chosen = set() if names else set(jobs)
    for name in names:
        matching = {job for job in jobs if f"{job}/".startswith(f"{name.lower().rstrip('/')}/")}
        if not matching:
            raise InputError(f"no job is called {name!r}: use {', '.join(PARTS)}, or a name from --list")
        chosen |= matching
    return {name: job for name, job in jobs.items() if name in chosen}


def replay_command(job: str, scope: Scope) -> str:
    return shlex.join(["marcopolo", "verify", job, f"--seed={scope.seed}", *(["--quick"] if scope.quick else [])])


def totals(results: Mapping[str, Findings]) -> dict[str, int]:
    counts = Counter(dict.fromkeys(_COUNTS, 0))
    for findings in results.values():
        counts.update(findings.counts)
    return dict(counts)


def rows(results: Mapping[str, Findings]) -> list[tuple[str, ...]]:
    return [
        (job, check.name, "pass" if check.passed else "FAIL", check.finding)
        for job, findings in results.items()
        for check in findings.checks
    ]


def records(results: Mapping[str, Findings], scope: Scope) -> list[dict[str, Any]]:
    return [
        {"job": job, **check._asdict(), "replay": replay_command(job, scope)}
        for job, findings in results.items()
        for check in findings.checks
    ]


def write_report(results: Mapping[str, Findings], scope: Scope) -> Path:
    failed = [job for job, findings in results.items() if not findings.passed]
    sections = [Section("Failures", [f"Replay with: {replay_command(job, scope)}" for job in failed])] if failed else []
    details = []
    for part in PARTS:
        if ran := {job: findings for job, findings in results.items() if job.startswith(f"{part}/")}:
            sections.append(Section(part.capitalize(), [Table(COLUMNS, rows(ran))]))
            if notes := [(job, *note) for job, findings in ran.items() for note in findings.notes]:
                details.append(Section(f"{part.capitalize()} in detail", [Table(("Job", "Subject", "Note"), notes)]))
    count = totals(results)
    headlines = {
        "jobs passed": f"{len(results) - len(failed)} of {len(results)}",
        "proofs passed": f"{count['proofs_passed']} of {count['proofs']}",
        "harmful faults caught": f"{count['mutants_caught']} of {count['mutants'] - count['mutants_harmless']}",
        "clocks of soak": f"{count['soak_cycles']:,}",
        "mismatches": str(count["mismatches"]),
    }
    path = scope.folder / "report.html"
    summary = f"The {'quick' if scope.quick else 'full'} jobs below, with seed {scope.seed}. None ran on a board."
    write_page(path, "Verification", summary, sections + details, headlines)
    return path
