from recommendations.api import urls


def operations():
    """Each operation of the API: the name of its URL, that URL's parameters, its method, and its description."""
    for pattern in urls.urlpatterns:
        for method in ("get", "post", "put", "patch", "delete"):
            if handler := getattr(getattr(pattern.callback, "cls", None), method, None):
                yield pattern.name, list(pattern.pattern.converters), method, handler.operation
