from django.urls import path

from recommendations.advising.demand import views

app_name = "demand"
urlpatterns = [path("", views.index, name="index")]
