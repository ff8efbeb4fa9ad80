# The questions, for `ralph-init new` and plain `copier copy` alike.
_min_copier_version: "9.13.1"
_subdirectory: template

_exclude:
  - __pycache__
  - "*.py[co]"
  - .DS_Store
  - "{% if minimal %}/PROMPT_plan.md{% endif %}"
  - "{% if not specs %}/specs{% endif %}"
  - "{% if task_file != 'IMPLEMENTATION_PLAN.md' %}/IMPLEMENTATION_PLAN.md{% endif %}"
  - "{% if agent != 'claude' %}/CLAUDE.md{% endif %}"
  - "{% if agent != 'gemini' %}/GEMINI.md{% endif %}"
  - "{% if skills_folder != '.claude' %}/.claude{% endif %}"
  - "{% if skills_folder != '.agents' %}/.agents{% endif %}"
  - "{% if not github_workflow %}/.github{% endif %}"
  - "{% if not _uses_prettier and (stack != 'node' or _has_code) %}/.prettierignore{% endif %}"
  - "{% if not _biome %}/.ralph/biome-skip.json{% endif %}"
  - "{% if _has_code %}/src{% endif %}"
  # The user's files. `_skip_if_exists` alone would bring back those that they deleted.
  - "{% if _copier_operation == 'update' %}/AGENTS.md{% endif %}"
  - "{% if _copier_operation == 'update' %}/CLAUDE.md{% endif %}"
  - "{% if _copier_operation == 'update' %}/GEMINI.md{% endif %}"
  - "{% if _copier_operation == 'update' %}/IMPLEMENTATION_PLAN.md{% endif %}"
  - "{% if _copier_operation == 'update' %}/.gitignore{% endif %}"
  - "{% if _copier_operation == 'update' %}/.prettierignore{% endif %}"
  - "{% if _copier_operation == 'update' %}/specs{% endif %}"
  - "{% if _copier_operation == 'update' %}/src{% endif %}"

_skip_if_exists:
  - /AGENTS.md
  - /CLAUDE.md
  - /GEMINI.md
  - /IMPLEMENTATION_PLAN.md
  - /.gitattributes
  - /.gitignore
  - /.prettierignore
  - /specs
  - /src
  # Never skipped while rendering. This only keeps an update from merging old lines into them.
  - "{% if _copier_phase != 'render' %}/.ralph/runner{% endif %}"
  - "{% if _copier_phase != 'render' %}/loop.sh{% endif %}"

_message_after_copy: |
  Next: commit these files (after `git init`, in a new project), then run ./loop.sh

project_name:
  type: str
  help: Project name
  default: "{{ _folder_name }}"
  validator: >-
    {% if not project_name.strip() or project_name.splitlines() | length > 1 %}
    The project's name must be one line of text.
    {% endif %}

stack:
  type: str
  help: Stack
  choices:
    Python: python
    Node: node
    Go: go
    Rust: rust
    Other: other
  default: python

checks:
  type: yaml
  help: Check commands, which must all pass before work is kept
  placeholder: '["make test", "make lint"]'
  default: >-
    {{ {'python': ['python3 -m pytest'],
        'node': ['npm test'],
        'go': ['go vet ./...', 'go test ./...'],
        'rust': ['cargo test']}.get(stack, []) | to_json }}
  validator: >-
    {% from 'ralph_init/scaffold/answers.jinja' import list_problem %}
    {{ list_problem(checks, 'checks', 'make test') }}

agent:
  type: str
  help: Coding agent
  choices:
    Claude Code: claude
    Codex: codex
    Gemini CLI: gemini
    OpenCode: opencode
    Copilot CLI: copilot
    Amp: amp
    A command of your own: custom
  default: claude

agent_command:
  type: str
  help: The agent's shell command, which gets the prompt on standard input
  when: "{{ agent == 'custom' }}"
  default: ""
  validator: >-
    {% if agent == 'custom' and not agent_command.strip() %}
    A custom agent needs a command: `agent_command`, or the flag --agent-command.
    {% endif %}

minimal:
  type: bool
  help: Leave out specs and planning, and write the plan yourself?
  default: false

topics:
  type: yaml
  help: Topics, each one sentence without "and". Each becomes a spec
  placeholder: '["Color extraction analyzes images for dominant colors"]'
  when: "{{ not minimal }}"
  default: []
  validator: >-
    {% from 'ralph_init/scaffold/answers.jinja' import topics_problem %}
    {{ topics_problem(topics) }}

criteria:
  type: yaml
  help: Acceptance criteria for each topic (optional)
  placeholder: '{"A topic": ["A result that can be observed"]}'
  when: "{{ not minimal and topics | length > 0 }}"
  default: "{}"
  validator: >-
    {% from 'ralph_init/scaffold/answers.jinja' import criteria_problem %}
    {{ criteria_problem(criteria, topics) }}

tasks:
  type: str
  help: Task list
  choices:
    A Markdown plan (IMPLEMENTATION_PLAN.md): plan
    User stories (prd.json): prd
  default: plan

task_file:
  type: str
  help: Path of the task list
  default: "{{ 'prd.json' if tasks == 'prd' else 'IMPLEMENTATION_PLAN.md' }}"
  validator: >-
    {% if task_file.startswith('/') or '..' in task_file.split('/')
          or task_file.split('/')[-1] in ('', '.') or not task_file.isprintable() %}
    The task list must be a file inside the project.
    {% elif task_file.lower().endswith('.json') != (tasks == 'prd') %}
    User stories need a .json file, and a Markdown plan cannot be one.
    {% endif %}

jobs:
  type: int
  help: Agents at work at once (keep 1 if your tests share a port or a database)
  default: 1
  validator: >-
    {% if jobs is not integer or not 1 <= jobs <= 32 %}
    The number of agents must be from 1 to 32.
    {% endif %}

commit_archives:
  type: bool
  help: Commit the archives of earlier runs?
  default: true

github_workflow:
  type: bool
  help: Add a GitHub Actions workflow that runs the loop?
  default: false

sandbox:
  type: bool
  help: Confine the agent in a sandbox?
  default: true

# Worked out from the answers; never asked or stored.

specs:
  type: json
  when: false
  default: >-
    {% from 'ralph_init/scaffold/specs.jinja' import named %}
    {{ named([] if minimal or _updating else topics, _taken_names or []) }}

skills_folder:
  type: str
  when: false
  default: "{{ {'claude': '.claude', 'custom': ''}.get(agent, '.agents') }}"

runner:
  type: json
  when: false
  default: "{% include 'ralph_init/scaffold/runner.jinja' %}"
