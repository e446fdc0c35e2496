from django.contrib.auth.views import LogoutView
from django.templatetags.static import static
from django.urls import path
from django.views.generic import RedirectView

from web.console import account_pages, joining_pages, run_pages, schedule_pages, webhook_pages

urlpatterns = [
    path("", run_pages.home, name="home"),
    path("runs/<uuid:run_id>", run_pages.run, name="run"),
    path("runs/<uuid:run_id>/children", run_pages.children, name="run-children"),
    path("runs/<uuid:run_id>/steps", run_pages.steps, name="run-steps"),
    path("runs/<uuid:run_id>/steps/<uuid:log_id>", run_pages.step, name="run-step"),
    path("sign-in", account_pages.sign_in, name="sign-in"),
    path("sign-in/<uuid:user_id>/<str:token>", account_pages.sign_in_link, name="sign-in-link"),
    path("sign-on", joining_pages.sign_on, name="sign-on"),
    path("sign-on/back", joining_pages.signed_on, name="signed-on"),
    path("invitations/<str:token>", joining_pages.invitation, name="invitation"),
    path("sign-out", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("account", account_pages.account, name="account"),
    path("account/password", account_pages.set_password, name="set-password"),
    path("account/sign-on", joining_pages.ask_to_link, name="link-identity"),
    path("account/tokens", account_pages.make_token, name="make-token"),
    path("account/tokens/<str:key>/revoke", account_pages.revoke, name="revoke-token"),
    path("account/webhooks", webhook_pages.webhooks, name="webhooks"),
    path("schedules", schedule_pages.schedules, name="schedules"),
    path("favicon.ico", RedirectView.as_view(url=static("web/icon.svg"))),
]
