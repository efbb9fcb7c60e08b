from dataclasses import dataclass

from rest_framework.serializers import Serializer

from recommendations.api import urls
from recommendations.api.callers import Audience


@dataclass
class Operation:
    audience: Audience
    has_body: bool
    fields: dict


def operations():
    """Each operation of the API: the name of its URL, that URL's parameters, its method, and its description."""
    for pattern in urls.urlpatterns:
        for method in ("get", "post", "put", "patch", "delete"):
            if hasattr(getattr(pattern.callback, "cls", None), method):
                yield pattern.name, list(pattern.pattern.converters), method, describe(pattern.callback, method.upper())


def describe(callback, method):
    view, has_body = callback.cls(request=None, kwargs={}), method in ("POST", "PUT", "PATCH")
    # This is where `extend_schema` keeps what it was told.
    schema = getattr(view, method.lower()).kwargs["schema"]()
    schema.view, schema.method, schema.path = view, method, ""
    declared = [schema.get_request_serializer()] if has_body else schema.get_override_parameters()
    inputs = [one for one in declared if isinstance(one, type) and issubclass(one, Serializer)]
    return Operation(view.audiences[method], has_body, dict(inputs[0]().fields) if inputs else {})
