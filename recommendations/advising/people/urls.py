from django.urls import path

from recommendations.advising.people import views

app_name = "people"
urlpatterns = [path("", views.home, name="home")]
