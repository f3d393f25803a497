{#
    The runner works only with a package that has the same number as its own copy, and reads it from
    this file. Raise it when this runner and the last release's macros, or the reverse, clash: the
    runner calls a new macro, or an argument, an answer or a var of the runner's has changed.
#}
{% macro runner_contract() %} {{ return(2) }} {% endmacro %}
