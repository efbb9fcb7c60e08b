"""The students of registration morning, for Locust. `morning.py` starts it, and says in MORNING who they are."""

import html
import json
import os
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from locust import HttpUser, between, events, task
from locust.exception import StopUser

from recommendations.demo.moodle.platform import Platform, User

FOLDER = Path(os.environ["MORNING"])
SCENE = json.loads((FOLDER / "scene.json").read_text())
PLATFORM = Platform(SCENE["issuer"], SCENE["url"], load_pem_private_key(SCENE["key"].encode(), None))
PLATFORM.kid = SCENE["kid"]
# Edits are those that the server has confirmed, as [kind, student, …].
# "changed" has, for each set or week that was refused as changed, when it was asked for and when it was refused.
RESULT = {
    "times": defaultdict(list),
    "errors": [],
    "edits": [],
    "changed": [],
    "problems": [],
    "visits": 0,
    "left early": 0,
}
CHANGED = "Your set has changed since you saw it."


class Failed(Exception):
    """The visit cannot go on."""


@events.request.add_listener
def note(request_type: str, name: str, response_time: float, **details: object) -> None:
    RESULT["times"][f"{request_type} {name}"].append(response_time)


@events.quitting.add_listener
def save(**details: object) -> None:
    (FOLDER / "result.json").write_text(json.dumps(RESULT))


def values(name: str, page: str) -> list[str]:
    if not (found := re.findall(f'name="{name}" value="([^"]*)"', page)):
        raise Failed(f"A page has no field {name}")
    return [html.unescape(value) for value in found]


class Student(HttpUser):
    """When one student is done the next takes their place, so that the number at once stays the same."""

    host = SCENE["url"]
    wait_time = between(*SCENE["pause"])
    steps: Iterator[None] = iter(())

    @task
    def step(self) -> None:
        try:
            if next(self.steps, "done") == "done":
                if not SCENE["students"]:
                    RESULT["left early"] += 1
                    raise StopUser
                self.steps = self.visit(*SCENE["students"].pop())
                next(self.steps)
        except Failed as failure:
            RESULT["errors"].append(str(failure))

    def visit(self, student: str, user_id: str) -> Iterator[None]:
        """Each `yield` is a pause."""

        def saved(kind: str, *what: object) -> None:
            RESULT["edits"].append([kind, student, *what])

        self.client.cookies.clear()
        self.token = ""
        PLATFORM.launch(self, PLATFORM.claims(User(user_id)))
        page = self.get("/advice/")
        self.token = values("csrfmiddlewaretoken", page)[0]
        yield
        self.get("/advice/course/", course=values("shown", page)[0])
        yield
        self.get("/advice/")
        yield
        weights = {name: random.randint(51, 100) for name in ("interest", "timing", "grade")}
        course = values("shown", self.in_place("steer", "/advice/steer/", weights | {"load": "fuller"}))[0]
        saved("steering", json.dumps(list(weights.values())))
        yield
        asked = time.time()
        shown = values("shown", self.in_place("pin", "/advice/choose/", {"pin": course}))
        saved("choice", course)
        yield
        if SCENE["has_sections"]:
            opened, week = time.time(), self.get("/advice/week/")
            yield
            for section in self.keep_week(week, opened):
                saved("section", *section)
            asked, shown = time.time(), values("shown", self.get("/advice/"))
            yield
        page = self.in_place("accept", "/advice/choose/", {"accept": 1, "shown": shown}, CHANGED)
        if CHANGED in page:
            # The refusal shows the new set, which the student reads and accepts.
            RESULT["changed"].append([asked, time.time()])
            shown = values("shown", page)
            yield
            self.in_place("accept", "/advice/choose/", {"accept": 1, "shown": shown})
        for accepted in shown:
            saved("accepted", accepted, SCENE["term"])
        yield
        # Accepting the set has built the plan.
        if not (found := re.search(r"/plans/(\d+)/edit/", self.get("/plans/"))):
            raise Failed("The accepted set has no plan")
        saved("plan", plan := int(found[1]))
        yield
        edit = f"/plans/{plan}/edit/"
        self.submit("place", edit, action="place", course=course, term=SCENE["term"])
        saved("placed", plan, course, SCENE["term"])
        yield
        self.submit("pin", edit, action="pin", course=course)
        saved("pinned", plan, course)
        yield
        self.submit("rename", edit, action="rename", name="Registration morning")
        saved("name", plan, "Registration morning")
        RESULT["visits"] += 1
        yield

    def keep_week(self, page: str, opened: float) -> list[tuple[str, ...]]:
        """Press "Keep this week", where there is a choice of weeks. Returns the sections that were pinned."""
        before, button, _ = page.partition("Keep this week")
        if not button or 'name="section"' not in (form := before.rpartition("<form")[2]):
            return []
        fields = {name: values(name, form) for name in ("course", "kind", "section")}
        data = fields | {"action": "pin", "csrfmiddlewaretoken": self.token}
        if self.send("POST", "/advice/week/change/", (302, 400), "keep", data=data).status_code == 400:
            RESULT["changed"].append([opened, time.time()])
            return []
        self.get("/advice/week/")
        return list(zip(*fields.values(), strict=True))

    def send(self, method: str, address: str, expected: tuple[int, ...], label: str = "", **options: object) -> object:
        name = re.sub(r"/\d+/", "/…/", address.removeprefix(self.host).partition("?")[0]) + (label and f" ({label})")
        response = self.client.request(method, address, name=name, allow_redirects=False, timeout=60, **options)
        if response.status_code not in expected:
            raise Failed(f"{method} {name}: HTTP {response.status_code}")
        return response

    def get(self, address: str, **query: str) -> str:
        return self.send("GET", address, (200,), params=query).text

    def post(self, address: str, data: dict, label: str = "") -> object:
        """A form that is answered with a redirect."""
        return self.send("POST", address, (302, 303), label, data=data)

    def submit(self, label: str, address: str, **fields: str) -> str:
        """Post a form and load the page that follows. Returns that page's address."""
        following = self.post(address, fields | {"csrfmiddlewaretoken": self.token}, label).headers["Location"]
        page = self.get(following)
        # An edit that is saved may still break a rule, which the page lists as a problem of the plan.
        RESULT["problems"] += re.findall(r'"findings"><li><a href="[^"]*">([^<]*)', page)[:1] * (label == "place")
        if following == "/plans/" or "notice error" in page.partition('id="messages"')[2].partition("</div>")[0]:
            raise Failed(f"The student's {label} was refused")
        return following

    def in_place(self, label: str, address: str, fields: dict, refusal: str = "") -> str:
        """Post a form as htmx does. It may be refused only with the words `refusal`."""
        data = fields | {"csrfmiddlewaretoken": self.token}
        response = self.send("POST", address, (200, 400), label, data=data, headers={"HX-Request": "true"})
        if response.status_code == 400 and not (refusal and refusal in response.text):
            raise Failed(f"The student's {label} was refused")
        return response.text
