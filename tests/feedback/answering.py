from tests.browsers import USER_AGENT
from tests.visitors import OWN_ORIGIN

ANSWER = {"smoothness": 5, "opinion": 4, "part": "declined"}


def post(client, path, origin=OWN_ORIGIN, address="192.0.2.1", **fields):
    return client.post(
        path, fields, headers={"Origin": origin, "User-Agent": USER_AGENT}, REMOTE_ADDR=address
    )


def answer(client, **fields):
    """Answers the survey, and returns its token."""
    response = post(client, "/survey/answer/", **ANSWER | fields)
    assert response.status_code == 200, response.text
    return response.json()["token"]
