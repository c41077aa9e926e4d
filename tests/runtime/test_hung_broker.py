import time

import psutil

from tests.servers import Stack


def test_no_request_waits_for_a_broker_that_hangs_and_the_work_resumes(tmp_path):
    with Stack(tmp_path / "data") as stack:
        api = stack.api
        api.post("/projects", json={"slug": "deals", "labels": ["MONEY"]}).raise_for_status()
        servers = psutil.Process(stack.process.pid).children()
        (broker,) = (child for child in servers if child.name() in ("valkey-server", "redis-server"))
        broker.suspend()
        try:
            for number in range(20):  # More than the web server has threads.
                body = {"documents": [{"text": f"Pay ${number + 1} now."}]}
                assert api.post("/projects/deals/documents", json=body, timeout=30).status_code == 202
            assert api.get("/projects/deals/quality", timeout=30).status_code == 200
            assert api.get(f"{stack.url}/healthz", timeout=30).json()["broker"] is False
            time.sleep(6)  # Until every client has timed out on it.
        finally:
            broker.resume()
        assert stack.processed("deals")["spans"] == 20
