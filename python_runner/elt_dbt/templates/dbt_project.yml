name: my_project
profile: my_project

flags:
  send_anonymous_usage_stats: false
  # Without this, state:modified reports every external source as changed in other targets.
  state_modified_compare_more_unrendered_values: true
