- id: prefixlint
  name: prefixlint
  description: Find the code that breaks LLM prompt caching.
  entry: prefixlint check --force-exclude
  language: python
  language_version: python3.15
  # Prompts, templates and settings can break a cache as well as code can.
  files: \.(py|ipynb|md|markdown|rst|txt|prompt|j2|jinja2?|tmpl|tpl|html|xml|json|ya?ml|toml|ini|cfg|sql)$
  # Each run reads the whole project, so one run takes all the files.
  require_serial: true
