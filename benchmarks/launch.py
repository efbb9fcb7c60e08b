"""Times logins and launches against gunicorn on loopback, with warm keys and synthetic students.

python -m benchmarks.launch [--students N] [--launches N]. It uses a scratch database on TEST_DATABASE_URL, or else SQLite.
A time runs from sending a request to receiving its answer, so it is an upper bound on the server's time.
"""

import argparse
import os
import random
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack

import httpx

from recommendations.demo.moodle.platform import User
from recommendations.demo.moodle.server import StandInMoodle
from tests.support.installation import Installation, scratch_database

# Every second student has only a username, the slower way to be matched.
FILL = """
from django.db import connection
rows = (Student(f"S{{n}}", username=f"user{{n}}", moodle_user_id=str(n) * (n % 2)) for n in range({students}))
Student.objects.bulk_create(rows, batch_size=5000)
connection.cursor().execute("ANALYZE")
"""
WARM_UP = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=50_000)
    parser.add_argument("--launches", type=int, default=300)
    options = parser.parse_args()
    times = defaultdict(list)
    with ExitStack() as stack:
        server = os.environ.get("TEST_DATABASE_URL")
        variables = {"DATABASE_URL": stack.enter_context(scratch_database(server))} if server else {}
        installation = stack.enter_context(
            Installation(stack.enter_context(tempfile.TemporaryDirectory()), **variables)
        )
        platform = stack.enter_context(StandInMoodle(installation.url)).platform
        installation.manage(*platform.registration())
        installation.shell(FILL.format(students=options.students))
        installation.serve()
        answers = []
        client = stack.enter_context(
            httpx.Client(trust_env=False, timeout=60, event_hooks={"response": [answers.append]})
        )
        for number in random.Random(0).choices(range(options.students), k=WARM_UP + options.launches):
            client.cookies.clear()
            answers.clear()
            launched = platform.launch(client, platform.claims(User(str(number), "Synthetic Student", f"user{number}")))
            if launched.headers.get("Location") != "/advice/":
                raise SystemExit(f"Student {number} was not launched: HTTP {launched.status_code}")
            client.get(installation.url)
            for name, answer in zip(("Login", "Launch", "A later request's session check"), answers, strict=True):
                times[name].append(answer.elapsed.total_seconds() * 1000)
            times["Login and launch"].append(times["Login"][-1] + times["Launch"][-1])
    print(
        f"Synthetic: {options.students:,} students, {options.launches} launches, {'PostgreSQL' if server else 'SQLite'}"
    )
    for name, all_times in times.items():
        warm = all_times[WARM_UP:]
        print(
            f"{name}: median {statistics.median(warm):.1f} ms, 95th percentile {statistics.quantiles(warm, n=20)[-1]:.1f} ms"
        )


if __name__ == "__main__":
    main()
