from typing import Any

from django.contrib import messages
from django.contrib.messages.storage.fallback import FallbackStorage


class MessageStorage(FallbackStorage):
    """Also tells whether this request added an error. Reading the messages to find out would count as showing them."""

    has_error = False

    def add(self, level: int, message: str, extra_tags: Any = "") -> None:
        self.has_error |= level >= messages.ERROR
        super().add(level, message, extra_tags)
