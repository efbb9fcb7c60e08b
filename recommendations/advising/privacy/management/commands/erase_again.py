from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from recommendations.advising.privacy.erasure import erase_again
from recommendations.advising.privacy.receipts import default_folder, read_receipts


class Command(BaseCommand):
    help = "After a restore, erase again everyone who was erased since the backup. It is safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folders",
            nargs="*",
            type=Path,
            metavar="FOLDER",
            help="where the receipts of erasures are (default: erasures in COURSEREC_HOME)",
        )

    def handle(self, *args: Any, folders: list[Path], **options: Any) -> None:
        folders = folders or [default_folder()]
        receipts = [receipt for folder in folders for receipt in read_receipts(folder)]
        done = erase_again(receipts)
        self.stdout.write(f"Receipts in {', '.join(map(str, folders))}: {len(receipts):,}.")
        self.stdout.write(f"Erasures repeated: {len(done):,}, students: {sum(each.students for each in done):,}.")
