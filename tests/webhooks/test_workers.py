from standardwebhooks import Webhook

from reviewapp.addresses import ALLOW
from tests.servers import Stack, wait_for


def test_real_workers_deliver_and_retry_while_other_receivers_hang(tmp_path, receiver):
    hanging = [receiver(lambda handler: handler.server.ended.wait() and None) for _ in range(5)]
    healthy = receiver(500)
    with Stack(tmp_path / "data", env={ALLOW: "127.0.0.1"}) as stack:

        def add(server):
            url = server.url.replace("receiver.test", "127.0.0.1")
            return stack.api.post("/projects/hooks/webhooks", json={"url": url, "backfill": True}).json()

        def attempts(hook):
            rows = stack.api.get(f"/projects/hooks/webhooks/{hook['id']}/deliveries").json()["results"]
            return [[attempt["status"] for attempt in row["attempts"]] for row in rows]

        stack.api.post("/projects", json={"slug": "hooks", "labels": ["MONEY"], "spot_check_rate": 0})
        stack.api.post("/projects/hooks/documents", json={"documents": [{"text": "The fee is $1,200."}]})
        stack.processed("hooks")
        stuck = [add(server) for server in hanging]
        wait_for(lambda: all(server.requests for server in hanging), "the receivers to hang")
        hook = add(healthy)
        wait_for(lambda: len(healthy.requests) >= 2, "the first attempts")
        assert [attempts(other) for other in stuck] == [[[], []]] * 5  # None has even timed out yet.
        wait_for(lambda: attempts(hook) == [[500, 200], [200]], "the retry")
        last = healthy.requests[-1]
        assert Webhook(hook["secret"]).verify(last.body, last.headers)["data"]["span"]["text"] == "$1,200"
        assert not [word for word in (hook["secret"], "hush", "$1,200", "Traceback") if word in stack.log]
