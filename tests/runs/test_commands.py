import pytest

from tests.support.installation import Installation


def same_advice(installation, folder, tmp_path, *flags):
    installation.manage("import_records", folder)
    installation.manage("recommend", "--out", tmp_path / "stored", *flags)
    installation.manage("advise", folder, "--out", tmp_path / "direct")
    stored, direct = ({p.name: p.read_bytes() for p in (tmp_path / name).iterdir()} for name in ("stored", "direct"))
    assert stored["recommendations.csv"].count(b"\n") > 100
    assert stored == direct


def test_a_worker_on_the_embedded_queue_gives_the_advice_of_the_files(tmp_path):
    with Installation(tmp_path) as embedded:
        embedded.manage("generate_records", tmp_path / "records", "--students=300", "--seed=2")
        embedded.start("worker")
        same_advice(embedded, tmp_path / "records", tmp_path)


def test_a_worker_on_redis_gives_the_advice_of_the_files_on_real_records(installation, shared, tmp_path):
    installation.start("worker")
    same_advice(installation, shared / "data/ufrn", tmp_path)


def test_a_local_run_gives_the_advice_of_the_files_on_thin_records(installation, shared, tmp_path):
    same_advice(installation, shared / "data/midfield", tmp_path, "--local")


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["recommend"], "no records yet"), (["advise", "missing", "--out", "out"], "missing")]
)
def test_a_failure_is_a_message(tmp_path, arguments, cause):
    done = Installation(tmp_path).manage(*arguments, check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_advise_reads_no_settings_and_makes_no_home(tmp_path):
    broken = Installation(tmp_path, PUBLIC_URL="nonsense", DATABASE_URL="nonsense")
    broken.manage("generate_records", "records", "--students=100", "--seed=2")
    broken.manage("advise", "records", "--out", "out", "--method", "popular")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "records"]
