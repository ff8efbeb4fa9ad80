"""Makes one agent call in the current project, beside a server that stands for a database."""

import json
import sys
import threading
from socketserver import BaseRequestHandler, TCPServer

from ralph_init.runner import agents
from ralph_init.runner.project import Project
from ralph_init.runner.system import sandbox
from tests.agents.standins import in_workspace

PORT = 15432  # Always free: the network is private.


class Database(BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"rows")


def main():
    threading.Thread(
        target=TCPServer(("127.0.0.1", PORT), Database).serve_forever, daemon=True
    ).start()
    if "own-sandbox" in sys.argv:  # What macOS gets.
        sandbox.kind = lambda _: "seatbelt"
    project, mode = in_workspace(Project.find()), "review" if "review" in sys.argv else "build"
    role = project.config.role(mode)
    given = dict(word[2:].split("=") for word in sys.argv if word.startswith("--"))
    options = {"env": {}, "timeout": 200, "budget": 5, "log": None, "show": lambda _: None}
    options |= {name: float(value) for name, value in given.items()}
    reply = agents.call(project, role, mode, sys.stdin.read(), **options)
    loads = agents.loads_agents_md(project, role)
    print(json.dumps({**reply._asdict(), "outcome": reply.outcome.value, "loads": loads}))


if __name__ == "__main__":
    main()
