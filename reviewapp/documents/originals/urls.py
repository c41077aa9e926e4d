from django.urls import path

from reviewapp.documents.originals import views

_DOCUMENT = "projects/<slug:slug>/documents/<int:document_id>"

urlpatterns = [
    path(f"{_DOCUMENT}/original/", views.original, name="original"),
    path(f"{_DOCUMENT}/crop/", views.crop, name="crop"),
    path(f"{_DOCUMENT}/pages/<int:number>/", views.page_words, name="page-words"),
    path(f"{_DOCUMENT}/pages/<int:number>/picture/", views.page_picture, name="page-picture"),
]
