{#
    Stops a model that would replace a snapshot's table, because dbt would drop the table and all
    its versions.
#}
{% macro check_replaced_snapshot(history, described, names) %}
    {% set table = elt_dbt.table_to_be_replaced() %}
    {% set columns, own = elt_dbt.comparable_columns(table) if table else {}, {} %}
    {% for name, given in names.items() %}
        {% set found = elt_dbt.find_name(given.strip('"'), columns | list) or elt_dbt.find_name(
            name, columns | list
        ) %}
        {% if found %} {% do own.update({name: columns[found]}) %} {% endif %}
    {% endfor %}
    {% if not own %} {{ return(none) }} {% endif %}
    {% set lost = elt_dbt.count_unadopted(table, own, history, described) %}
    {% if lost %}
        {% set message = (
            "Building this model would replace {0}, which has a snapshot's columns and {1} that"
            ~ " {2} may lack. Make the model ephemeral, which leaves that table alone, and copy its"
            ~ " versions with elt-dbt adopt. If you no longer need it, drop it or give as_snapshot"
            ~ " protect_snapshot=false."
        ) %}
        {% do exceptions.raise_compiler_error(
            message.format(table, elt_dbt.counted(lost, "version"), described.label)
        ) %}
    {% endif %}
{% endmacro %}

{% macro table_to_be_replaced() %}
    {% set keeps_table = ["ephemeral"] + elt_dbt.materializations() | list %}
    {% set is_built = not elt_dbt.is_only_compiling() and flags.WHICH != "show" %}
    {% if not is_built or model.resource_type != "model" or model.config.materialized in keeps_table %}
        {{ return(none) }}
    {% endif %}
    {% set table = load_cached_relation(this) %}
    {{ return(table if table and not table.is_view else none) }}
{% endmacro %}

{#
    Counts the snapshot's versions that the history lacks. It compares the number of versions per
    start time, because adopt may have renamed or retyped the key. Like adopt, it leaves out delete
    markers and versions of zero length. `own` has the snapshot's meta columns under dbt's names. If
    none of them gives a start time, every version counts as lacking.
#}
{% macro count_unadopted(table, own, history, described) %}
    {% set utc, count = elt_dbt.standard_type("timestamp"), elt_dbt.warehouse_facts().count %}
    {% set dated = own.dbt_valid_from or own.dbt_updated_at %}
    {% set start, end = elt_dbt.read_as(dated, utc), elt_dbt.read_as(own.dbt_valid_to, utc) %}
    {% set select %}
        select sum(theirs.total - coalesce(ours.total, 0)) as total
        from (
            select _elt_from, {{ count }}(*) as total
            from (
                select {{ start }} as _elt_from
                from {{ table }}
                where coalesce({{ elt_dbt.delete_flag_sql(own.dbt_is_deleted) }}, 0) = 0
                    and case when {{ start }} = {{ end }} then 1 else 0 end = 0
            ) as versions
            group by _elt_from
        ) as theirs
        left join (
            {# render() keeps --empty from hiding the history's rows. -#}
            select {{ described.start }} as _elt_from, {{ count }}(*) as total
            from {{ history if history is string else history.render() }} as versions
            group by {{ described.start }}
        ) as ours on ours._elt_from = theirs._elt_from
        where theirs.total > coalesce(ours.total, 0)
    {% endset %}
    {{ return((elt_dbt.fetch_rows(select)[0].total or 0) | int) }}
{% endmacro %}
