"""Times every page that the admin's registry leads to, as a superuser. It runs inside an installation."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from django.contrib import admin
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.http import urlencode

from benchmarks.probing import probe
from recommendations.records.models import Student
from tests.support.staff import signed_in


def measure(requests: int) -> None:
    logging.disable(logging.WARNING)
    client, untimed = signed_in(User.objects.create_superuser("benchmark")), defaultdict(set)
    client.defaults["HTTP_HOST"] = "localhost"
    for name, paths in addresses(requests):
        if not paths:
            untimed["no row to show"].add(name.removesuffix("_change").removesuffix("_delete"))
        elif (
            status := probe(name, lambda n, paths=paths: partial(client.get, paths[n % len(paths)]), requests)
        ) >= 300:
            untimed[f"HTTP {status}"].add(name)
    for reason, names in sorted(untimed.items()):
        print(f"Not timed, {reason}: {', '.join(sorted(names))}")


def addresses(sample: int) -> Iterator[tuple[str, list[str]]]:
    yield "index", [reverse("admin:index")]
    searches = [urlencode({"q": pk}) for pk in some(Student, sample)]
    for model, pages in admin.site._registry.items():
        keys = [admin.utils.quote(pk) for pk in some(model, sample)]
        for pattern in pages.urls:
            name, takes = pattern.name, pattern.pattern.regex.groups
            # A history is the same page of Django's for every model.
            if not name or (name.endswith("_history") and model is not Student):
                continue
            arguments = [[key] for key in keys] if takes else [[]]
            paths = [reverse(f"admin:{name}", args=one) for one in arguments]
            yield name, paths
            if name.endswith("_changelist") and pages.search_fields:
                yield f"{name} searched", [f"{paths[0]}?{query}" for query in searches]


def some(model: type, sample: int) -> list:
    keys = list(model._default_manager.order_by("-pk").values_list("pk", flat=True)[:50_000])
    return random.Random(0).sample(keys, min(sample, len(keys)))
