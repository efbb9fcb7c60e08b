from django.urls import path

from recommendations.advising.plans import views
from recommendations.advising.plans.proposals import Goal

app_name = "plans"
urlpatterns = [
    path("", views.plan_page, name="index"),
    path("new/", views.create, name="create"),
    path("<int:pk>/", views.plan_page, name="plan"),
    path("<int:pk>/edit/", views.edit, name="edit"),
    path("<int:pk>/add/", views.add_page, name="add"),
    path("<int:pk>/fastest/", views.proposal_page, {"goal": Goal.FASTEST}, name="fastest"),
    path("<int:pk>/repair/", views.proposal_page, {"goal": Goal.REPAIR}, name="repair"),
    path("<int:pk>/own-pace/", views.proposal_page, {"goal": Goal.OWN_PACE}, name="own_pace"),
]
