{% macro postgres__warehouse_facts() %}
    {#
        joins_null_safely: a join on IS NOT DISTINCT FROM runs as a nested loop. Comparing arrays of
        one element is NULL-safe too, and can be hashed.
        evaluate_once: a volatile column, which nothing reads, stops the planner from repeating the
        row comparison for each output column. OFFSET 0 would too, but rules out parallel workers.
        to_utc: it avoids the epoch, which to_timestamp rounds. The coalesce turns a date into a
        time.
    #}
    {% set to_utc = (
        "case when pg_typeof({0}) = cast('timestamptz' as regtype)"
        ~ " then cast({0} at time zone 'UTC' as timestamp) else cast({0} as timestamp) end"
    ) %}
    {{
        return(
            {
                "text": "text",
                "timestamp": "timestamp without time zone",
                "decimal": "numeric(%d,%d)",
                "max_digits": 1000,
                "wide_types": [
                    "double precision",
                    "numeric",
                    "timestamp without time zone",
                    "timestamp with time zone",
                ],
                "max_name_bytes": 63,
                "to_utc": to_utc.format("coalesce({0}, cast(null as timestamp))"),
                "next_value": "nextval({1})",
                "binary_text": "encode({0}, 'hex')",
                "evaluate_once": "clock_timestamp()",
                "joins_null_safely": "array[{0}] = array[{1}]",
                "split_join": {
                    "begin": "set local enable_nestloop = off; set local parallel_tuple_cost = 0",
                    "end": "set local enable_nestloop to default; set local parallel_tuple_cost to default",
                    "analyze": "analyze {0} (indicator)",
                    "explain": "explain (costs off) {0}",
                    "plain_step": "[ >-]*(Seq Scan on |Filter: |Append$)",
                },
                "sorts_nulls_last": true,
                "takes_scripts": true,
                "has_one_database": true,
            }
        )
    }}
{% endmacro %}

{% macro postgres__type_facts(name) %}
    {% set bits = {"smallint": 16, "integer": 32, "bigint": 64}.get(name) %}
    {% if bits %} {{ return(elt_dbt.integer_facts(name, bits)) }}
    {% elif name.endswith("[]") %}
        {{ return({"name": name, "family": "nested", "element": name[:-2]}) }}
    {% endif %}
    {% set base, sizes = elt_dbt.split_type(name) %}
    {% set size = sizes[0] if sizes else none %}
    {% set facts = {
        "text": {"family": "text"},
        "character varying": {"family": "text", "length": size},
        "character": {"family": "text", "length": size, "padded": true},
        "bpchar": {"family": "text", "padded": true},
        "boolean": {"family": "boolean", "low": 0, "high": 1, "digits": 1, "scale": 0},
        "numeric": (
            {"family": "decimal", "digits": size - sizes[1], "scale": sizes[1]}
            if sizes | length == 2
            else {
                "family": "decimal",
                "digits": 131072,
                "scale": 16383,
                "unbounded": true,
            }
        ),
        "real": {"family": "float", "digits": 6},
        "double precision": {"family": "float", "digits": 15},
        "date": {"family": "date", "scale": 0},
        "timestamp without time zone": {
            "family": "timestamp",
            "scale": 6 if size is none else size,
        },
        "timestamp with time zone": {
            "family": "instant",
            "scale": 6 if size is none else size,
        },
        "time without time zone": {
            "family": "time",
            "scale": 6 if size is none else size,
        },
        "bytea": {"family": "binary", "textless": true},
        "uuid": {"family": "uuid"},
        "json": {"family": "other", "holds": ["jsonb"]},
    } %}
    {{ return(dict(facts.get(base, {"family": "other"}), name=name)) }}
{% endmacro %}

{# Text that is the same on every connection, also for a time inside an array or a composite. #}
{% macro postgres_text_function_sql() %}
    {{
        return(
            "create or replace function pg_temp.elt_text(anyelement) returns text language sql stable"
            ~ " set timezone = 'UTC' set intervalstyle = 'postgres' set bytea_output = 'hex'"
            ~ " as 'select cast($1 as text)'"
        )
    }}
{% endmacro %}

{% macro postgres__cast_exactly(value, from, to) %}
    {% if from.stands_in or (to.family == "text" and from.family in ["instant", "nested", "other"]) %}
        {% set value = "pg_temp.elt_text(" ~ value ~ ")" %}
    {% elif from.family == "float" and to.family == "decimal" %}
        {# The direct cast keeps 15 digits of the 17. #}
        {% set value = "cast(" ~ value ~ " as text)" %}
    {% endif %}
    {% if from.family == "text" and to.family == "binary" %}
        {{ return("convert_to(" ~ value ~ ", 'UTF8')") }}
    {% endif %}
    {{ return(elt_dbt.default__cast_exactly(value, from, to)) }}
{% endmacro %}

{% macro postgres__exact_forms(type, source_type) %}
    {% if type.family in [
        "integer",
        "decimal",
        "boolean",
        "date",
        "timestamp",
        "instant",
        "time",
        "binary",
        "uuid",
    ] %}
        {{ return(["{0}"]) }}
    {% elif type.family == "float" %}
        {{ return(["{0}", "({0} = 0 and cast({0} as text) = '-0')"]) }}
    {% endif %}
    {# The rest have no equality (json, point) or a loose one (interval, citext, box). #}
    {% set text = 'cast({0} as text) collate "C"' %}
    {% if elt_dbt.holds_numbers_as_text(type, source_type) %}
        {% set text = elt_dbt.without_trailing_zeros(text) %}
    {% elif type.name == "json" and source_type.name == "jsonb" %}
        {% set text = text.format("cast({0} as jsonb)") %}
    {% endif %}
    {{ return(["(" ~ text ~ ")"]) }}
{% endmacro %}

{# Every pair of number types has a wider one here. #}
{% macro postgres__values_fit(relation, column, type) %} {{ return(false) }} {% endmacro %}
