"""Courses, wherever a reply names them."""

from rest_framework import serializers


class CourseNameSerializer(serializers.Serializer):
    course_id = serializers.CharField()
    title = serializers.CharField()
    credits = serializers.FloatField(allow_null=True)
    department = serializers.CharField()


class CourseFieldsSerializer(serializers.Serializer):
    # The base for something that has a `course`, whose fields stand beside its own.
    course_id = serializers.CharField(source="course.course_id")
    title = serializers.CharField(source="course.title")
    credits = serializers.FloatField(source="course.credits", allow_null=True)
    department = serializers.CharField(source="course.department")
