"""A sidecar that polls `serve-http` for approvals and asks about each on the terminal.

[[channels]]
id = "terminal"

It needs httpx. Run it with HUMAN_INTERVENTION_MCP_API_URL and
HUMAN_INTERVENTION_MCP_HTTP_TOKEN set.
"""

import json
import os
import time

import httpx

api = httpx.Client(
    base_url=os.environ["HUMAN_INTERVENTION_MCP_API_URL"] + "/api/hitl",
    headers={"Authorization": "Bearer " + os.environ["HUMAN_INTERVENTION_MCP_HTTP_TOKEN"]},
    trust_env=False,
)
asked = set()

while True:
    pending = api.get(
        "requests", params={"pending": "true", "channel": "terminal"}
    ).raise_for_status()
    for request in pending.json():
        if request["kind"] != "approval" or request["requestId"] in asked:
            continue
        asked.add(request["requestId"])
        print(json.dumps(request["payload"], indent=2))  # as JSON, no control character gets out
        approved = input("Approve? [y/N] ").strip().lower() in ("y", "yes")
        response = {
            "status": "answered" if approved else "declined",
            "respondedBy": {"channel": "terminal"},
        }
        sent = api.post(f"requests/{request['requestId']}/respond", json=response)
        print("Sent." if sent.is_success else f"Not sent: {sent.text}", flush=True)
    time.sleep(1)
