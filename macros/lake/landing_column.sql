{#
    A stage records its landing in the name of an extra column, which is always NULL. That name is
    replaced atomically with the rows, costs no query, and is there even if the stage is empty.
#}
{% macro landing_column(landing) %}
    {% set parts = [landing.id, (landing.follows or "")[-8:], landing.holds] %}
    {{ return("_elt_landing_" ~ parts | select | join("_")) }}
{% endmacro %}

{#
    For each kind of rows that a landing `holds`: the settings that it is loaded with, whatever the
    model's are today, and the columns that it has in addition to the source's.
#}
{% macro landing_contents() %}
    {% set as_committed = {
        "load": "capture",
        "watermark": none,
        "lookback": none,
        "dedupe_by": none,
    } %}
    {% set contents = {
        "all": {"settings": {"load": "full"}, "columns": []},
        "keys": {
            "settings": {"load": "incremental", "detect_deletes": true},
            "columns": ["_elt_key_only"],
        },
        "base": {"settings": {"load": "full"}, "columns": []},
        "changes": {
            "settings": as_committed,
            "columns": ["_elt_commit", "_elt_step", "_elt_change"],
        },
    } %}
    {{ return(contents) }}
{% endmacro %}

{# The landing that these columns name, as load/contract.sql describes it. Or none. #}
{% macro landing_of(columns) %}
    {% set pattern = "_elt_landing_(([0-9]{20})_[0-9a-f]{8})(?:_([0-9a-f]{8}))?(?:_([a-z]+))?" %}
    {% for column in columns | reverse if column.name.lower().startswith("_elt_landing_") %}
        {% set match = modules.re.fullmatch(pattern, column.name | lower) %}
        {% if match %}
            {% set content = elt_dbt.landing_contents().get(
                match[4], {"settings": {}, "columns": []}
            ) %}
            {% set own = elt_dbt.pair_names(
                content.columns, columns | map(attribute="name") | list
            ) %}
            {% set landing = {
                "id": match[1],
                "as_of": modules.datetime.datetime.strptime(match[2], "%Y%m%d%H%M%S%f"),
                "follows": match[3],
                "holds": match[4],
                "settings": content.settings,
                "columns": [column.name] + own.values() | list,
            } %}
            {{ return(landing) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
