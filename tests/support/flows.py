"""Short ways to make flows and sessions through the API."""

ROLES = [{"name": "a", "prompt": "You are A."}, {"name": "b", "prompt": "You are B."}]


def flow_of(steps, roles=ROLES):
    return {"name": "A flow", "roles": roles, "steps": steps}


def straight(count):
    return [{"order": order, "speaker": "ab"[order % 2]} for order in range(1, count + 1)]


def looping(passes, **fields):
    """Two steps, played so many times."""
    loop = {"next_step_order": 1, "max_loops": passes}
    return [{"order": 1, "speaker": "a", **fields}, {"order": 2, "speaker": "b", "logic_config": loop, **fields}]


def start(api, steps, *, roles=ROLES, wait=None, expect=201, **fields):
    flow = api.post("/api/flows", flow_of(steps, roles))
    return api.post("/api/sessions", {"flow_id": flow["id"], "topic": "Tea", **fields}, wait=wait, expect=expect)


def play(api, steps, **fields):
    return start(api, steps, autoplay=True, wait=120, **fields)


def step(api, session, **options):
    return api.post(f"/api/sessions/{session['id']}/run-next-step", **options)


def messages(api, session):
    return api.all(f"/api/sessions/{session['id']}/messages")


def contents(api, session):
    return [message["content"] for message in messages(api, session)]
