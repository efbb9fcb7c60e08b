from django.urls import path

from recommendations.advising.referrals import views

app_name = "referrals"
urlpatterns = [path("", views.index, name="index")]
