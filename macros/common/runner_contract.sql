{#
    The runner works only with a package that has the same number as its own copy, and reads the
    number from this file. docs/maintainers/releasing.md says when to raise it.
#}
{% macro runner_contract() %} {{ return(2) }} {% endmacro %}
