{# The source with a flag on its deletes. In a select of its own, so only its columns are in scope. #}
{% macro marked_source_sql(request, plan, select) %}
    {% set condition = request.settings.deleted_when %}
    {% for name in elt_dbt.tested_names(condition) %}
        {% if name | lower not in plan.source_columns | map(attribute="name") | map("lower") %}
            {% do elt_dbt.refuse(request, "unknown_in_condition", name) %}
        {% endif %}
    {% endfor %}
    select unmarked.*, case when ({{ condition ~ "\n" }}) then 1 else 0 end as _elt_is_marked
    from ({{ "\n" ~ select ~ "\n" }}) as unmarked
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
