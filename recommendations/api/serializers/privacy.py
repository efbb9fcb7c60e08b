"""What the views in `views/privacy.py` take and give."""

from rest_framework import serializers

from recommendations.api.inputs import InputSerializer


class RightsSerializer(serializers.Serializer):
    no_estimates = serializers.BooleanField(help_text="Opted out of estimates of whether they might leave.")
    no_training = serializers.BooleanField(help_text="Opted out of being used to advise others.")
    full_file_requested_at = serializers.DateTimeField(allow_null=True)
    full_file_available_until = serializers.DateTimeField(allow_null=True)


class PrivacyPutSerializer(InputSerializer):
    no_estimates = serializers.BooleanField()
    no_training = serializers.BooleanField()
