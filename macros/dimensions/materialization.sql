{% macro dimension_materialization(name) %}
    {% set is_versioned = name == "dimension_t2" %}
    {% set names = ["surrogate_key", "sequence", "restart_when_empty", "unknown_member"] %}
    {% if is_versioned %}
        {% do names.extend(["type1_columns", "backdate_first_version", "from_history"]) %}
    {% endif %}
    {{
        return(
            elt_dbt.new_materialization(
                noun="dimension",
                setting_names=elt_dbt.shared_settings() + names,
                modes=["incremental", "full"],
                needs_key=true,
                overwrites=not is_versioned,
                reserved=elt_dbt.dimension_reserved_names(model),
                inspect=elt_dbt.inspect_dimension,
                own_columns=elt_dbt.dimension_columns,
                compare=elt_dbt.compare_dimension,
                list_writes=elt_dbt.list_dimension_writes,
                explain_duplicates=elt_dbt.refuse_history_as_input if is_versioned else none,
            )
        )
    }}
{% endmacro %}

{#
    `stored.dimension`: what a dimension adds to the stored state.
    - surrogate: the column of the surrogate key.
    - is_versioned: whether the dimension is SCD Type 2.
    - erased: the column that marks erased rows, or none if the table has never had any.
    - had_deletes: whether the table has the column is_deleted.
    - marks_deletes: whether it has that column after this load.
    - unmarked: how many rows have no value in that column yet.
    - has_unknown_member: whether the table has the unknown member's row.
    - highest_key: the highest surrogate key that was ever assigned.
    - undos: the load number of the latest undo of each upstream history.
    - complete_from: the latest time before which an upstream history was pruned, or none.
    - missed_pruned: whether that prune may have removed changes that the dimension had not read.
    - merged_until: the time up to which an erasure or a prune may have merged upstream versions, or
      none.
    - edits: how many erasures and corrections the upstream histories have had.
    - is_edited: whether any of those came after the dimension's last load.
#}
{% macro new_dimension() %}
    {% set fields = {
        "surrogate": none,
        "is_versioned": false,
        "erased": none,
        "had_deletes": false,
        "marks_deletes": false,
        "unmarked": 0,
        "has_unknown_member": false,
        "highest_key": 0,
        "undos": {},
        "complete_from": none,
        "missed_pruned": false,
        "merged_until": none,
        "edits": 0,
        "is_edited": false,
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}

{#
    `member_changes`: what either way of comparing a dimension leaves for its writes.
    - table: a work table of changes. Besides the data, each has `_elt_prior`, the surrogate key of
      the row that it changes, and `_elt_opens`, which is 1 if it adds a row. `_elt_version`,
      `_elt_deleted`, `valid_from` and `valid_to` are what the added or rewritten row gets.
    - members: the SQL of the members with which the input was compared.
    - removed: work tables with the surrogate keys of rows to delete.
    - opening: how many rows are added.
    - closing: how many versions end because another one opens.
    - rewriting: how many rows are overwritten.
    - rewritten_columns: the columns that they get anew.
    - spreads_type1: whether the Type 1 values go to every version of each changed key.
#}
{% macro new_member_changes() %}
    {% set fields = {
        "table": none,
        "members": none,
        "removed": [],
        "opening": 0,
        "closing": 0,
        "rewriting": 0,
        "rewritten_columns": [],
        "spreads_type1": false,
    } %}
    {{ return(dict(fields, **kwargs)) }}
{% endmacro %}
