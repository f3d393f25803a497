{% macro synapse__table_columns(relations, listed=none) %}
    {% set selects, retired = [], [] %}
    {% for relation in relations %}
        {% do retired.append(elt_dbt.synapse_retired(relation)) %}
    {% endfor %}
    {% for relation in relations + retired %}
        {% do selects.append(
            "select {} as place, {} as id".format(
                loop.index0, elt_dbt.synapse_object_id(relation)
            )
        ) %}
    {% endfor %}
    {% set select %}
        select place, c.name, type_name(c.system_type_id) as system_type_name, c.max_length, c.precision, c.scale, c.collation_name
        from ({{ selects | join(" union all ") }}) as wanted
        inner join sys.columns as c on c.object_id = wanted.id
        order by c.column_id
    {% endset %}
    {% set found, tables = (
        elt_dbt.synapse_described(elt_dbt.fetch_rows(select), selects | length),
        [],
    ) %}
    {% for relation in relations %}
        {% set existing, set_aside = found[loop.index0], found[loop.index0 + relations | length] %}
        {% if set_aside %}
            {% do elt_dbt.synapse_finish_swap(relation, is_done=existing) %}
        {% endif %}
        {% do tables.append(existing or set_aside) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro synapse__select_columns(select) %}
    {% set rows = elt_dbt.fetch_rows(
        "exec sp_describe_first_result_set " ~ elt_dbt.text_literal(select)
    ) %}
    {{ return(elt_dbt.synapse_described(rows, 1)[0]) }}
{% endmacro %}

{% macro synapse_described(rows, places) %}
    {% set select = (
        "select cast(databasepropertyex(db_name(), 'Collation') as nvarchar(128)) as name"
    ) %}
    {% set usual = elt_dbt.fetch_rows(select)[0].name if rows | selectattr("collation_name") | list %}
    {% set described = [] %}
    {% for row in rows %}
        {% set declared = elt_dbt.synapse_type_name(row) %}
        {% set is_foreign = row.collation_name and row.collation_name != usual %}
        {% do described.append({
            "place": row.place or 0,
            "name": row.name,
            "declared": declared ~ (" collate " ~ row.collation_name if is_foreign),
            "storable": elt_dbt.synapse_storable(declared, is_foreign),
        }) %}
    {% endfor %}
    {% set tables = elt_dbt.described_columns(described, places) %}
    {% for column in tables | sum(start=[]) if column.type.family == "text" %}
        {% do column.type.update(collation=usual) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro synapse_type_name(row) %}
    {% set base = row.system_type_name.split("(")[0] %}
    {% if base in ["decimal", "numeric"] %}
        {{ return("decimal({},{})".format(row.precision, row.scale)) }}
    {% elif base in ["datetime2", "datetimeoffset", "time"] %}
        {{ return("{}({})".format(base, row.scale)) }}
    {% elif not base.endswith(("char", "binary")) %} {{ return(base) }}
    {% endif %}
    {{
        return(
            "{}({})".format(
                base,
                "max" if row.max_length < 0 else row.max_length // (2 if base[0] == "n" else 1),
            )
        )
    }}
{% endmacro %}

{#
    Legacy types are stored in the modern type that holds them exactly, and text in another code
    page as Unicode.
#}
{% macro synapse_storable(declared, is_foreign) %}
    {% set base, sizes = elt_dbt.split_type(declared) %}
    {% if is_foreign and base[0] != "n" %}
        {{
            return(
                "n{}({})".format(base, sizes[0])
                if sizes and sizes[0] <= 4000
                else "nvarchar(max)"
            )
        }}
    {% endif %}
    {% set successors = {
        "money": "decimal(19,4)",
        "smallmoney": "decimal(10,4)",
        "datetime": "datetime2(3)",
        "smalldatetime": "datetime2(0)",
        "binary": "var" ~ declared,
    } %}
    {{ return(successors.get(base, declared)) }}
{% endmacro %}
