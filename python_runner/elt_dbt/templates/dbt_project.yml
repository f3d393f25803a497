name: my_project
profile: my_project

flags:
  send_anonymous_usage_stats: false
  # Or state:modified would list each external source under every other target.
  state_modified_compare_more_unrendered_values: true
