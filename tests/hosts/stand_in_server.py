"""Someone else's MCP server. Each call adds a line to the file `calls`."""

import json
import sys

COMMON = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
TOOLS = [
    {"name": "look", **COMMON},
    {"name": "consent", "_meta": {"anthropic/requiresUserInteraction": True}, **COMMON},
]


def reply_to(message):
    match message["method"]:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "other", "version": "1"}}
            return {"result": {"protocolVersion": message["params"]["protocolVersion"], **about}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call":
            with open("calls", "a") as file:
                print(message["params"]["name"], file=file)
            return {"result": {"content": [{"type": "text", "text": "It ran."}]}}
    return {"error": {"code": -32601, "message": "No such method"}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply_to(message)}))
            sys.stdout.flush()
