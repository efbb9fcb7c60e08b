from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from lti.platforms import add_platform
from lti.registration import manual_values


class Command(BaseCommand):
    help = "Register a Moodle site, with the values from its “Tool configuration details”. Run it again to add a deployment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--issuer", required=True, metavar="URL", help="Platform ID: the site's address")
        parser.add_argument("--client-id", required=True, metavar="ID")
        parser.add_argument("--deployment-id", required=True, metavar="ID", action="append", help="may be repeated")
        parser.add_argument("--auth-url", metavar="URL", help="Authentication request URL (default: Moodle's)")
        parser.add_argument("--jwks-url", metavar="URL", help="Public keyset URL (default: Moodle's)")
        parser.add_argument("--school-url", metavar="URL", help="Where people open the platform, if not at its issuer")

    def handle(self, *args: Any, issuer: str, client_id: str, deployment_id: list[str], **options: Any) -> None:
        addresses = {name: options[name] for name in ("auth_url", "jwks_url", "school_url")}
        try:
            platform = add_platform(issuer, client_id, deployment_id, **addresses)
        except ValidationError as error:
            problems = (f"--{name.replace('_', '-')}: {' '.join(texts)}" for name, texts in error.message_dict.items())
            raise CommandError("\n".join(problems)) from None
        self.stdout.write(f"Registered {platform}. The tool's settings in Moodle must be:")
        for label, value in manual_values():
            self.stdout.write(f"  {label}: {value}")
