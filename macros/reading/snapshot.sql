{#
    The steps of as_snapshot, which presents a history with the column names and ids of a dbt
    snapshot.
#}
{# Maps dbt's default name for each snapshot meta column to the name that the caller has chosen. #}
{% macro snapshot_names(renamed) %}
    {% set names = {} %}
    {% for name in ["scd_id", "updated_at", "valid_from", "valid_to", "is_deleted"] %}
        {% do names.update({"dbt_" ~ name: "dbt_" ~ name}) %}
    {% endfor %}
    {% if renamed is not mapping or renamed | reject("in", names) | list %}
        {% do exceptions.raise_compiler_error(
            "snapshot_meta_column_names is {}. Make it a mapping from any of: {}.".format(
                renamed, names | join(", ")
            )
        ) %}
    {% endif %}
    {% for name, own in renamed.items() if own %} {% do names.update({name: own}) %} {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# The data columns under the source's names. `kept` is each column's quoted name in the history. #}
{% macro columns_as_in_source(described) %}
    {% set columns = {} %}
    {% for column in described.data %}
        {% set is_prefixed = (
            elt_dbt.stored_name(column.name[4:], elt_dbt.reserved_names()) | lower
            == column.name | lower
        ) %}
        {% set name = column.name[4:] if is_prefixed else column.name %}
        {% do columns.update(
            {
                name: dict(
                    column, name=name, quoted=elt_dbt.quote_name(name), kept=column.quoted
                )
            }
        ) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro check_snapshot_names(described, columns, names) %}
    {% set own = names.items() | rejectattr(0, "eq", "dbt_is_deleted") | map("last") | list %}
    {% set name = elt_dbt.repeated_name(columns | list + own) %}
    {% if name %}
        {% do exceptions.raise_compiler_error(
            "as_snapshot would give {} two columns named {}. Rename the snapshot's meta column with snapshot_meta_column_names.".format(
                described.label, name
            )
        ) %}
    {% endif %}
{% endmacro %}

{# The SQL for each part of the key. As in a snapshot, a `given` one may be an expression. #}
{% macro snapshot_key_parts(history, described, columns, given) %}
    {% set node = none if history is string else elt_dbt.node_of(history) %}
    {% if given is none and not (node and node.config.materialized == "ods_history") %}
        {% do exceptions.raise_compiler_error(
            described.label
            ~ " is not a history model of this project, so its key is unknown. Give as_snapshot the unique_key, or [] if there is none."
        ) %}
    {% endif %}
    {% set key, parts = (node.config.unique_key or []) if given is none else given, [] %}
    {% set renamed = (node.config.meta.get("elt_renamed") if node else none) or {} %}
    {% for name in ([key] if key is string else key) %}
        {% set column = elt_dbt.named_column(columns.values() | list, name, renamed, []) %}
        {% if not column and (given is none or modules.re.fullmatch("\\w+", name)) %}
            {% do elt_dbt.required_column(described.label, columns, name) %}
        {% endif %}
        {% do parts.append(column.quoted if column else "(" ~ name ~ "\n)") %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}

{#
    Without a key, `_elt_nth` numbers the versions that begin at the same time, in an order that
    later loads do not change.
#}
{% macro snapshot_rows_sql(described, columns, is_keyless) %}
    {% set copy = elt_dbt.find_name("_elt_copy", described.columns | list) %}
    {% set order = described.data + ([described.columns[copy]] if copy else []) %}
    select
        {% for column in columns.values() -%}
            {{ column.kept }} as {{ column.quoted }},
        {% endfor -%}
        {% if is_keyless -%}
            row_number() over (
                partition by _elt_from order by {{ elt_dbt.key_order(order) }}
            ) as _elt_nth,
        {% endif -%}
        _elt_from,
        _elt_to
    from
        (
            {#
                A separate subquery, since the outer SELECT may rename src_valid_from to valid_from.
            -#}
            select versions.*, {{ described.start }} as _elt_from, {{ described.end }} as _elt_to
            from {{ described.rows }} as versions
        ) as dated
{% endmacro %}

{#
    dbt hashes the text of the key and of the version's start. If the start came from `updated_at`,
    that column's type decides the text. Otherwise `updated_at` is not hashed, because several
    versions may share its value.
#}
{% macro snapshot_id_sql(parts, updated_at) %}
    {% set hash = adapter.dispatch("snapshot_hash_arguments", "dbt") %}
    {% set by_start = hash(parts + ["_elt_from"]) | trim %}
    {% if not updated_at %} {{ return(by_start) }} {% endif %}
    {% if updated_at.type.family not in ["date", "timestamp", "instant"] %}
        {% do exceptions.raise_compiler_error(
            "updated_at names {}, which is {}. Give as_snapshot a date or a timestamp, or leave it out.".format(
                updated_at.name, updated_at.type.name
            )
        ) %}
    {% endif %}
    case
        when {{ elt_dbt.read_as(updated_at, elt_dbt.standard_type("timestamp")) }} = _elt_from
        then {{ hash(parts + [updated_at.quoted]) | trim }}
        else {{ by_start }}
    end
{% endmacro %}
