{# Maps each wanted name to a known one: exactly, else by letter case where that is unambiguous. #}
{% macro pair_names(wanted, known) %}
    {% set pairs, spare = {}, dict.fromkeys(known) %}
    {% for name in wanted if name in spare %}
        {% do pairs.update({name: name}) %} {% do spare.pop(name) %}
    {% endfor %}
    {% set unpaired = wanted | reject("in", pairs) | list %}
    {% set folded_wanted, folded_spare = (
        unpaired | map("lower") | list,
        spare | map("lower") | list,
    ) %}
    {% for name in unpaired if folded_wanted.count(name | lower) == 1 and folded_spare.count(name | lower) == 1 %}
        {% do pairs.update({name: (spare | list)[folded_spare.index(name | lower)]}) %}
    {% endfor %}
    {{ return(pairs) }}
{% endmacro %}

{% macro find_name(name, known) %}
    {{ return(name if name in known else elt_dbt.pair_names([name], known).get(name)) }}
{% endmacro %}

{# The names under which source columns are stored. A name that we reserve gets the prefix src_. #}
{% macro stored_names(names, reserved) %}
    {% set found = [] %}
    {% for name in names %}
        {% set is_ours = reserved and (
            name | lower in reserved or name.lower().startswith("_elt_")
        ) %}
        {% do found.append(("SRC_" if name.isupper() else "src_") ~ name if is_ours else name) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{% macro stored_name(name, reserved) %}
    {{ return(elt_dbt.stored_names([name], reserved)[0]) }}
{% endmacro %}

{# A name and each later name that `renamed` gives it, since a setting may still use an old name. #}
{% macro later_names(name, renamed) %}
    {% set names = [name] %}
    {% for _ in renamed %}
        {% set old = elt_dbt.find_name(names[-1], renamed | list) %}
        {% if old %} {% do names.append(renamed[old]) %} {% endif %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# The one of `columns` that a setting means by this name, or none. #}
{% macro named_column(columns, name, renamed, reserved) %}
    {% set names = columns | map(attribute="name") | list %}
    {% for spelling in elt_dbt.stored_names(elt_dbt.later_names(name, renamed), reserved) %}
        {% set found = elt_dbt.find_name(spelling, names) %}
        {% if found %} {{ return(columns[names.index(found)]) }} {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro column_list(columns) %}
    {{ return(columns | map(attribute="quoted") | join(", ")) }}
{% endmacro %}

{% macro reserved_names() %} {{ return(["valid_from", "valid_to", "indicator"]) }} {% endmacro %}

{# A name as the catalog spells it when dbt writes it without quotes. #}
{% macro catalog_name(name) %}
    {{ return(name | upper if elt_dbt.warehouse_facts().name_case == "upper" else name) }}
{% endmacro %}

{# The known name that shares most pairs of letters with this one. #}
{% macro nearest_name(name, known) %}
    {% set pairs, scores = modules.re.findall("(?=(..))", " " ~ name | lower ~ " "), [] %}
    {% for other in known %}
        {% set shared = pairs | select("in", " " ~ other | lower ~ " ") | list | length %}
        {% do scores.append((-shared / (name ~ other) | length, other)) %}
    {% endfor %}
    {{ return((scores | sort)[0][1]) }}
{% endmacro %}

{% macro quote_names(names) %}
    {% set quoted = [] %}
    {% for name in names %} {% do quoted.append(elt_dbt.quote_name(name)) %} {% endfor %}
    {{ return(quoted) }}
{% endmacro %}
