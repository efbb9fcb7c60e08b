from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommendations.engine.tables import COLUMNS, Tables
from recommendations.records import changes, models
from recommendations.records.files import read_folder
from recommendations.records.stored import MODELS


class Command(BaseCommand):
    help = "Imports a records folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)

    def handle(self, path: Path, **options: Any) -> None:
        stated, frames = read_folder(path)
        tables, scale = Tables.build(stated, frames), stated.scale
        with changes.exclusive():
            fields = {"name": stated.name, "best": scale.best, "worst": scale.worst, "passing": scale.passing}
            limits = {"max_attempts": stated.max_attempts, "max_credits": stated.max_credits}
            models.Institution.objects.update_or_create(defaults=fields | limits | {"letters": scale.letters})
            for name, model in MODELS.items():
                frame = getattr(tables, name)[list(COLUMNS[name])].astype(object)
                if name == "students" and name in frames:
                    extra = frames[name].set_index("student_id").reindex(frame.student_id, fill_value="")
                    for column in {"name", "email", "moodle_user_id", "username"} & set(extra):
                        frame[column] = extra[column].tolist()
                    frame["audit"] = [row.to_dict() for _, row in extra.filter(like="audit_").iterrows()]
                frame = frame.rename(columns={"term": "name" if name == "terms" else "term_id"})
                rows = frame.where(frame.notna(), None).to_dict("records")
                model._default_manager.bulk_create([model(**row) for row in rows], 2000, ignore_conflicts=True)
            for row in frames["advisors"].to_dict("records") if "advisors" in frames else []:
                advisor, _ = models.Advisor.objects.update_or_create(
                    moodle_user_id=row["moodle_user_id"], defaults={"name": row.get("name", "")}
                )
                advisor.appointments.get_or_create(
                    programme=row.get("programme", ""), student_id=row.get("student_id") or None
                )
            changes.announce("import", None, catalogue=True)
        self.stdout.write(f"Imported {len(tables.records):,} records.")
