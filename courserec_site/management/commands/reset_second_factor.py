from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from courserec_site.administration import second_factor


class Command(BaseCommand):
    help = "Let an administrator who lost their authenticator set up a new one at their next sign-in."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if (user := User.objects.filter(username=username).first()) is None:
            raise CommandError(f"There is no administrator “{username}”.")
        second_factor.reset(user)
        self.stdout.write(f"{username} is signed out, and will set up a new second factor at the next sign-in.")
