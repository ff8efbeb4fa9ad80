- id: ralph-lint
  name: ralph-init lint
  description: Check specs, prompts and the plan of a Ralph loop.
  entry: ralph-init lint --allow-empty
  language: python
  files: (^|/)(specs/.*\.(?i:md|markdown)|AGENTS\.md|PROMPT\w*\.md|IMPLEMENTATION_PLAN\.md|prd\.json)$
  require_serial: true
