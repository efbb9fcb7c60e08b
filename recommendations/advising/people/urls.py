from django.urls import path

from recommendations.advising.people import views

app_name = "people"
urlpatterns = [
    path("", views.home, name="home"),
    path("drafts/", views.save_draft, name="save_draft"),
    path("sign-out/", views.sign_out, name="sign_out"),
    path("signed-out/", views.signed_out, name="signed_out"),
]
