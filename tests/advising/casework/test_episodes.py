from importlib import import_module

from django.apps import apps

from recommendations.advising.casework.flags.actions import change_state, raise_flag, raise_referral
from recommendations.advising.casework.models import Flag, FlagEpisode
from recommendations.advising.casework.screening.screen import screen_students
from recommendations.advising.privacy.rights import set_opt_outs
from recommendations.records.models import Record, Student, Term
from recommendations.runs.models import Run, Settings
from tests.support.casework import CS, publish_risks


def story():
    return [
        (episode.term, episode.risk, bool(episode.contacted_at), bool(episode.closed_at), episode.outcome)
        for episode in FlagEpisode.objects.all()
    ]


def resolve_and_worsen(ada):
    publish_risks({"S01": 0.6})
    change_state(ada, Flag.objects.get().pk, "resolved", "supported")
    publish_risks({"S01": 0.8})


def test_a_reopened_flag_keeps_its_earlier_episode_when_the_runs_are_gone(ada, client):
    resolve_and_worsen(ada)
    Run.objects.all().delete()
    assert story() == [("2026.2", 0.6, True, True, "supported"), ("2026.2", 0.8, False, False, "")]
    path = f"flags/{Flag.objects.get().pk}/"
    assert [episode["risk"] for episode in client.get(f"/api/v1/{path}").json()["episodes"]] == [0.6, 0.8]
    assert "Each time that it was raised" in client.get(f"/advising/{path}").text


def test_a_flag_that_stays_open_has_an_episode_for_each_term(ada):
    publish_risks({"S01": 0.6})
    change_state(ada, Flag.objects.get().pk, "contacted")
    publish_risks({"S01": 0.62})
    publish_risks({"S01": 0.65}, "2027.1")
    assert story() == [("2026.2", 0.6, True, False, ""), ("2027.1", 0.65, False, False, "")]


def test_the_risk_is_that_before_the_contact(ada):
    raise_flag(ada, "S01", "Call")
    change_state(ada, raise_flag(ada, "S02", "Call").pk, "contacted")
    publish_risks({"S01": 0.2, "S02": 0.3})
    assert [episode[1] for episode in story()] == [0.2, None]


def test_whether_the_student_came_back_is_known_a_term_later(ada):
    for pk in ("S01", "S02", "S03"):
        change_state(ada, raise_flag(ada, pk, "Call").pk, "dismissed")

    def study(term, students):
        Term.objects.get_or_create(name=term)
        Record.objects.bulk_create(
            Record(student_id=pk, term_id=term, course_id="FREE", status="failed") for pk in students
        )
        screen_students()
        return list(FlagEpisode.objects.filter(flag__kind="manual").values_list("came_back", flat=True))

    Student.objects.filter(pk="S03").update(outcome="graduated", outcome_term="2026.2")
    assert study("2026.2", CS) == [None, None, None]
    assert study("2027.1", [CS[0], *CS[3:]]) == [True, False, True]


def test_risk_that_is_turned_off_or_opted_out_of_is_not_shown(ada, client):
    publish_risks({"S01": 0.4})
    path = f"/api/v1/flags/{raise_flag(ada, 'S01', 'Call').pk}/"
    Settings.objects.update(risk=False)
    assert client.get(path).json()["episodes"][0]["risk"] is None
    assert story()[0][1] == 0.4
    set_opt_outs(Student.objects.get(pk="S01"), no_risk=True, no_training=False)
    assert story()[0][1] is None


def test_the_migration_rebuilds_episodes_from_the_events(ada):
    resolve_and_worsen(ada)
    FlagEpisode.objects.all().delete()
    import_module("recommendations.advising.casework.migrations.0004_episodes_and_outreach").rebuild_episodes(
        apps, None
    )
    assert story() == [("2026.2", 0.6, True, True, "supported"), ("2026.2", 0.8, False, False, "")]


def test_a_referral_is_raised_once_and_survives_a_screening(ada):
    for _ in range(2):
        flag = raise_referral(Student.objects.get(pk="S01"), "1", "Course C3A", "Tina Teacher", "Has gone quiet")
        screen_students()
    assert Flag.objects.live().get().sentence == "Tina Teacher, who teaches Course C3A, is concerned: Has gone quiet"
    assert (flag.events.get().actor_name, flag.episodes.count()) == ("Tina Teacher", 1)
