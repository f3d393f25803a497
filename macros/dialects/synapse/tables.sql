{% macro synapse_object_id(relation) %}
    {{ return("object_id(" ~ elt_dbt.text_literal(relation | string) ~ ")") }}
{% endmacro %}

{#
    A heap suits small or short-lived tables, and is the only kind of table that accepts every type.
#}
{% macro synapse_heap() %} {{ return("with (distribution = round_robin, heap)") }} {% endmacro %}

{% macro synapse__create_shared_table_sql(relation, definitions) %}
    {% do elt_dbt.require_schema(relation) %}
    {% set body = "(" ~ definitions | join(", ") ~ ") " ~ elt_dbt.synapse_heap() %}
    {{ elt_dbt.synapse_create_missing_sql(relation, body) }}
{% endmacro %}

{% macro synapse__create_table_from(relation, select) %}
    {% set body = elt_dbt.synapse_heap() ~ " as " ~ select %}
    {% do elt_dbt.run_sql(elt_dbt.synapse_create_missing_sql(relation, body)) %}
{% endmacro %}

{% macro synapse_create_missing_sql(relation, body) %}
    {% set id = elt_dbt.synapse_object_id(relation) %}
    {{ return("if {} is null create table {} {}".format(id, relation, body)) }}
{% endmacro %}

{% macro synapse__create_work_table(name, select) %}
    {# A pooled connection may still have the previous model's table of this name. #}
    {% do elt_dbt.run_sql(
        "if object_id('tempdb..#{0}') is not null drop table #{0}".format(name)
    ) %}
    {% do elt_dbt.run_sql(
        "create table #" ~ name ~ " " ~ elt_dbt.synapse_heap() ~ " as\n" ~ select
    ) %}
    {{ return("#" ~ name) }}
{% endmacro %}

{% macro synapse__drop_table_if_there(relation) %}
    {% do elt_dbt.run_sql(
        "if " ~ elt_dbt.synapse_object_id(relation) ~ " is not null drop table " ~ relation
    ) %}
{% endmacro %}

{# A column can be renamed, or grow within its type's limit, unless it distributes the table. #}
{% macro synapse__alters_in_place(relation, change, design) %}
    {% if not change.old %}
        {% set columnstores = (
            "select name from sys.indexes where type = 5 and object_id = "
            ~ elt_dbt.synapse_object_id(relation)
        ) %}
        {{ return(not (change.type.is_max and elt_dbt.fetch_rows(columnstores))) }}
    {% endif %}
    {% set old, new = change.old.declared, change.type.name %}
    {% if old != new and modules.re.findall(
        "^(n?var\\w+)[(][0-9]+[)] \\1[(][0-9]+[)]$", old ~ " " ~ new
    ) == [] %}
        {{ return(false) }}
    {% endif %}
    {% set select %}
        select c.name
        from sys.pdw_column_distribution_properties as d
        inner join sys.columns as c on c.object_id = d.object_id and c.column_id = d.column_id
        where d.object_id = {{ elt_dbt.synapse_object_id(relation) }} and d.distribution_ordinal > 0
    {% endset %}
    {{ return(change.old.name not in elt_dbt.fetch_rows(select) | map(attribute="name")) }}
{% endmacro %}

{#
    The manual shows sp_rename only with unquoted names. A name that needs quoting gets brackets,
    which work under every session setting.
#}
{% macro synapse__rename_column(relation, old, new) %}
    {% set parts = [] %}
    {% for name in [relation.schema, relation.identifier, old] %}
        {% set is_plain = modules.re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) %}
        {% do parts.append(name if is_plain else "[" ~ name.replace("]", "]]") ~ "]") %}
    {% endfor %}
    {% set column = elt_dbt.text_literal(parts | join(".")) %}
    {% do elt_dbt.run_sql(
        "exec sp_rename {}, {}, 'COLUMN'".format(column, elt_dbt.text_literal(new))
    ) %}
{% endmacro %}

{% macro synapse__retype_column(relation, name, type, value) %}
    {% do elt_dbt.run_sql(
        "alter table {} alter column {} {} null".format(
            relation, elt_dbt.quote_name(name), type
        )
    ) %}
{% endmacro %}

{% macro synapse__move_table_sql(old, new) %}
    {% set old = old.include(database=false) %}
    {% set renamed, statements = old.incorporate(path={"identifier": new.identifier}), [] %}
    {% if old.identifier != new.identifier %}
        {% do statements.append(
            "rename object {} to {}".format(old, elt_dbt.quote_name(new.identifier))
        ) %}
    {% endif %}
    {% if old.schema != new.schema %}
        {% do statements.append(
            "alter schema {} transfer {}".format(elt_dbt.quote_name(new.schema), renamed)
        ) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}
