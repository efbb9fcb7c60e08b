from tests.support.launches import campus, moodle  # noqa: F401
