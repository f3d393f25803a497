{#
    The settings deleted_when and skip_when. Each has a select of its own, so that only the source's
    columns are in scope.
#}
{% macro marked_source_sql(request, plan, select) %}
    select unmarked.*, {{ elt_dbt.condition_sql(request, plan, "deleted_when") }} as _elt_is_marked
    from ({{ "\n" ~ select ~ "\n" }}) as unmarked
{% endmacro %}

{% macro unskipped_source_sql(request, plan, select) %}
    select *
    from ({{ "\n" ~ select ~ "\n" }}) as unskipped
    where {{ elt_dbt.condition_sql(request, plan, "skip_when") }} = 0
{% endmacro %}

{# 1 where that setting's condition holds, and otherwise 0. #}
{% macro condition_sql(request, plan, setting) %}
    {% set condition = request.settings[setting] %}
    {% for name in elt_dbt.tested_names(condition) %}
        {% if name | lower not in plan.source_columns | map(attribute="name") | map("lower") %}
            {% do elt_dbt.refuse(request, "unknown_in_condition", setting, name) %}
        {% endif %}
    {% endfor %}
    {{ return("case when (" ~ condition ~ "\n) then 1 else 0 end") }}
{% endmacro %}

{# The names that a condition plainly tests, as in `op = 'D'`. The warehouse checks the rest. #}
{% macro tested_names(condition) %}
    {% set code = modules.re.sub(
        '("[^"]*")|' ~ "'[^']*'|--.*|/[*](?s:.*?)[*]/", "\\1 ", condition
    ) %}
    {% if modules.re.search("(?i)[$]|\\b(select|lambda)\\b", code) %} {{ return([]) }} {% endif %}
    {% set start, test = (
        "(?:^|\\b(?:and|or)\\b)[\\s(]*",
        "\\s*(?=[=<>!](?!>)|<>|is\\b|in\\b|like\\b|$)",
    ) %}
    {% set names = [] %}
    {% for quoted, bare in modules.re.findall(
        "(?i)" ~ start ~ '(?:["\\[]([^"\\]]+)["\\]]|([a-z_]\\w*)\\b)' ~ test, code
    ) %}
        {% if not modules.re.fullmatch(
            "(?i)true|false|null|user|(current|session)_\\w+|local\\w+|date|time\\w*|interval|e|not",
            bare,
        ) %}
            {% do names.append(quoted or bare) %}
        {% endif %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
