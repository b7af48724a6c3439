"""An extension channel that appends each request's title and link to a file.

[[channels]]
id = "file"
name = "Link file"
command = ["python", "/path/to/channel.py", "/path/to/links.txt"]
"""

import json
import sys
from pathlib import Path

links = Path(sys.argv[1])
links.touch(mode=0o600)  # whoever holds a link can answer its request

for line in sys.stdin:
    call = json.loads(line)
    result = {"ok": True}
    if call["method"] == "hitl.info":
        result = {"id": "file", "name": "Link file", "version": "1", "capabilities": ["deliver"]}
    elif call["method"] == "hitl.deliver":
        request = call["params"]["request"]
        with links.open("a") as file:
            print(json.dumps(request["payload"]["title"]), request["url"], file=file)
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
    if call["method"] == "hitl.shutdown":
        break
