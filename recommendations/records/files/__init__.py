"""Reads records folders. Needs no settings and no database."""

import tomllib
from pathlib import Path

import pandas as pd

from recommendations.engine.errors import InputError
from recommendations.engine.scale import GradeScale
from recommendations.engine.tables import COLUMNS, NUMBER, Institution, Tables


def read_folder(path: Path) -> tuple[Institution, dict[str, pd.DataFrame]]:
    if not (path / "institution.toml").is_file() or not (path / "records.csv").is_file():
        raise InputError(f"{path} is not a folder with institution.toml and records.csv.")
    stated = tomllib.loads((path / "institution.toml").read_text())
    grades, rules = stated["grades"], stated.get("rules", {})
    scale = GradeScale(grades["best"], grades["worst"], grades["pass"], grades.get("letters", {}))
    frames = {file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in path.glob("*.csv")}
    for name, frame in frames.items():
        for column in frame:
            if COLUMNS.get(name, {}).get(column) == NUMBER:
                frame[column] = pd.to_numeric(frame[column], errors="coerce")
            elif column == "starts_on":
                frame[column] = pd.to_datetime(frame[column]).dt.date
            elif column in ("regular", "no_risk", "no_training"):
                frame[column] = frame[column].map({"yes": True, "no": False})
    records = frames["records"]
    points = records.grade.map({grade: scale.points(grade) for grade in records.grade.unique()}).astype(float)
    derived = scale.passes(points).map({True: "passed", False: "failed"}).where(points.notna(), "unknown")
    records["status"] = records.status.where(records.status != "", derived) if "status" in records else derived
    return Institution(stated["name"], scale, rules.get("max_attempts"), rules.get("max_credits")), frames


def read_tables(path: Path | str) -> Tables:
    """The engine's input. An `InputError` names what is wrong with the files."""
    return Tables.build(*read_folder(Path(path)))
