"""An MCP server on standard input and output, with one tool that stands for a browser."""

import json
import sys

TOOL = {"name": "look", "description": "Looks at a page", "inputSchema": {"type": "object"}}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = {
            "initialize": {
                "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "browser", "version": "1"},
            },
            "tools/list": {"tools": [TOOL]},
            "tools/call": {"content": [{"type": "text", "text": "PAGE-SEEN"}]},
        }.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
