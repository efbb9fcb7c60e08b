import re
from urllib.parse import quote, unquote


class AnyText:
    """An id of the institution's as one path segment: `2024/7` becomes `2024~2F7`.

    Percent signs would not do, because servers decode `%2F` and browsers resolve `%2E%2E` before Django sees them.
    """

    regex = "[^/]+"

    def to_url(self, value: str) -> str:
        escaped = quote(str(value), safe="").replace("~", "%7E")
        return re.sub(r"^\.", "%2E", escaped).replace("%", "~")

    def to_python(self, value: str) -> str:
        text = unquote(value.replace("~", "%"), errors="strict")
        if "\0" in text:
            raise ValueError("No id holds a null character.")
        return text
