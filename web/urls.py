from django.urls import path

from web import account_pages

urlpatterns = [
    path("sign-in/<uuid:user_id>/<str:token>", account_pages.sign_in_link, name="sign-in-link"),
]
