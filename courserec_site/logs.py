"""Log lines that hold no grades, names or tokens."""

import json
import logging
from datetime import UTC, datetime
from traceback import extract_tb

_ABOUT_THE_MACHINE = {
    "ImproperlyConfigured",
    "OperationalError",
    "ConnectionError",
    "ImportError",
    "ModuleNotFoundError",
}


class JsonFormatter(logging.Formatter):
    """Addresses name students, and an exception's text may quote a record. So it logs the route and the exception's kind."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
        }
        if path := getattr(request := getattr(record, "request", None), "path", None):
            match = getattr(request, "resolver_match", None)
            route = f"/{match.route}" if match else "(no route)"
            message = message.replace(path.encode("unicode_escape").decode(), route)
            line["status"] = getattr(record, "status_code", None)
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = kind = type(error).__name__
            line["trace"] = [f"{at.filename}:{at.lineno} in {at.name}" for at in extract_tb(record.exc_info[2])]
            for text in filter(None, (repr(error), str(error))):
                message = message.replace(text, kind)
            if kind in _ABOUT_THE_MACHINE:
                line["cause"] = str(error).partition("\n")[0]
        return json.dumps(line | {"message": message})
