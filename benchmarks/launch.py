"""Times logins and launches against gunicorn on loopback, with warm keys.

A time runs from sending a request to receiving its answer, so it is an upper bound on the server's time.
"""

import random
from collections import defaultdict

import httpx

from benchmarks.bench import Bench, serving
from benchmarks.figures import spread
from recommendations.demo.moodle.platform import User

WARM_UP, LAUNCHES = 10, 100


def run(bench: Bench) -> None:
    site, platform = bench.imported, bench.moodle.platform
    # Every second student with a username keeps only that, the slower way to be matched.
    students = site.sql("SELECT student_id, moodle_user_id, username FROM records_student ORDER BY 1")
    chosen = random.Random(0).sample(students, min(WARM_UP + LAUNCHES, len(students)))
    by_name = [student_id for student_id, _, username in chosen[::2] if username]
    site.sql("UPDATE records_student SET moodle_user_id = '' WHERE student_id = ANY(%s)", by_name)
    times, answers = defaultdict(list), []
    with serving(site), httpx.Client(trust_env=False, timeout=60, event_hooks={"response": [answers.append]}) as client:
        for _, user_id, username in chosen:
            client.cookies.clear()
            answers.clear()
            launched = platform.launch(client, platform.claims(User(user_id, username=username)))
            if launched.headers.get("Location") != "/advice/":
                raise RuntimeError(f"A student was not launched: HTTP {launched.status_code}")
            client.get(site.url)
            for name, answer in zip(("Login", "Launch", "A later request's session check"), answers, strict=True):
                times[name].append(answer.elapsed.total_seconds() * 1000)
            times["Login and launch"].append(times["Login"][-1] + times["Launch"][-1])
    print(f"  On {bench.title}")
    for name, values in times.items():
        print(f"  {name}: {spread(values[WARM_UP:])}")
