"""The REST API."""

from courserec_site.settings.environment import env

# What one caller may ask for in a minute. Costly operations count as several requests.
API_RATE_PERSON = env.number("API_RATE_PERSON", 600, least=1)
API_RATE_TOKEN = env.number("API_RATE_TOKEN", 3000, least=1)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "recommendations.api.authentication.TokenAuthentication",
        "recommendations.api.authentication.LaunchAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "EXCEPTION_HANDLER": "recommendations.api.errors.exception_handler",
    "DEFAULT_PARSER_CLASSES": ["recommendations.api.parsers.BoundedJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "recommendations.api.parsers.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "recommendations.api.schema.OperationSchema",
    "NON_FIELD_ERRORS_KEY": "body",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Courserec API",
    "DESCRIPTION": "Call it with the session of a launch from Moodle, or with a token from the admin. "
    "Whatever lies outside the caller's scope is a 404.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay beside their fields: many are called `state` or `kind`, and would need names of their own.
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATION_PARAMETERS": False,
    "SORT_OPERATIONS": False,
}
