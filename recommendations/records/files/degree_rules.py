"""Checks degree rules against the catalogue, and words what it finds with its place."""

from recommendations.engine.degrees.checking import RuleError, impossible_rules, rule_errors
from recommendations.engine.tables import Tables
from recommendations.records.files.problems import Problem, quoted


def rule_problems(tables: Tables) -> list[Problem]:
    """The rules that cannot be used, such as one that names a requirement which does not exist."""
    return [Problem(error.message, _place(error)) for error in rule_errors(tables)]


def rule_remarks(tables: Tables) -> list[str]:
    """The rules that no student could meet."""
    return [f"In {_place(error)}: {error.message}." for error in impossible_rules(tables)]


def _place(error: RuleError) -> str:
    version = f" from {error.from_term}" if error.from_term else ""
    return f"rules, programme {quoted(error.programme)}{version}, requirement {quoted(error.requirement)}"
