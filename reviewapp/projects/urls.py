from django.urls import include, path

from reviewapp.projects import field_pages, link_pages, member_pages, views

members = [
    path("", member_pages.member_list, name="members"),
    path("change/", member_pages.change_member, name="change-member"),
    path("invite/", member_pages.invite, name="invite"),
    path("invitations/<int:invitation_id>/revoke/", member_pages.revoke_invitation, name="revoke-invitation"),
]
urlpatterns = [
    path("", views.project_list, name="projects"),
    path("new-project/", views.new_project, name="new-project"),
    path("projects/<slug:slug>/settings/", views.settings, name="settings"),
    path("projects/<slug:slug>/settings/labels/", field_pages.labels, name="labels"),
    path("projects/<slug:slug>/settings/labels/<int:label_id>/", field_pages.labels, name="label"),
    path("projects/<slug:slug>/settings/labels/field/", field_pages.field, name="field"),
    path("projects/<slug:slug>/settings/labels/checks/", field_pages.checks, name="checks"),
    path("projects/<slug:slug>/settings/members/", include(members)),
    path("projects/<slug:slug>/settings/links/", link_pages.definitions, name="link-settings"),
    path("join/<str:secret>/", member_pages.join, name="join"),
    path("users/", member_pages.users, name="users"),
]
