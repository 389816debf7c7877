- id: prefixlint
  name: prefixlint
  description: Find the code that breaks LLM prompt caching.
  entry: prefixlint check --force-exclude
  language: python
  language_version: python3.15
  # Prompts, templates and settings can break a cache as well as code can.
  files: \.(py|md|markdown|txt|prompt|j2|jinja2?|tmpl|tpl|xml|json|ya?ml|toml)$
  # Each run reads the whole project, so one run takes all the files.
  require_serial: true
