"""Ids in the API's addresses."""


class Id:
    """An id of the institution's. It may hold slashes, because servers decode `%2F` before Django sees it."""

    regex = ".+?"

    def to_python(self, value: str) -> str:
        if "\0" in value:
            raise ValueError("No id holds a null character.")
        return value

    def to_url(self, value: str) -> str:
        return value
