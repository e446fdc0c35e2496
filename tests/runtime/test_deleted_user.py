import time
from concurrent.futures import ThreadPoolExecutor

from engine.models import Blob
from tests.projects import client as projects
from web.accounts.actions import delete_user


def test_a_user_who_is_deleted_during_their_import_is_told_so_and_leaves_nothing(new_api, server):
    archive, logged = projects.zipped({f"m{n}.py": f"N = {n}\n" for n in range(300)}), len(server.output)
    timed, started = new_api(), time.monotonic()
    projects.upload(timed, archive)
    seconds = time.monotonic() - started
    for share in (0.1, 0.3, 0.5, 0.7):
        api = new_api()
        user_id = api.user.id
        with ThreadPoolExecutor(1) as pool:
            upload = pool.submit(api.http.post, "/api/projects", data={"name": "a"}, files={"archive": archive})
            time.sleep(seconds * share)
            delete_user(user=api.user)
        assert upload.result().status_code in (201, 401, 404), upload.result().text
        assert not Blob.objects.filter(owner_id=user_id).exists()
    assert "Traceback" not in server.output[logged:]
