{#
    `elt-dbt erase` in a dimension. Given the dimension's columns and key, `ask` returns the
    `order`: the `columns` to set to NULL, the time `before`, and the `history` whose column names
    the order uses, or none if it uses the dimension's own. `order.filters(columns)` returns the
    filters for filter_sql, or none if a filtered column is not among `columns`. Without a
    `signature`, this is a dry run.
#}
{% macro erase_dimension(report, ask, signature=none) %}
    {% set request = elt_dbt.new_request(model.config.materialized, report) %}
    {% do report.update(status="unchanged", rows=0, doubts=[]) %}
    {% if not load_cached_relation(request.target) %} {{ return(none) }} {% endif %}
    {% do elt_dbt.check_not_cloned(request) %}
    {% if signature %}
        {% do elt_dbt.require_audit() %} {% do elt_dbt.drop_replaced(request.target) %}
    {% endif %}
    {% do elt_dbt.begin_load() %}
    {% set lock = elt_dbt.take_lock(request) if signature else none %}
    {% set stored, built = elt_dbt.read_dimension(request) %}
    {% set order = ask(built.data, built.key | map(attribute="name") | list) %}
    {% set find = elt_dbt.erased_through_history if order.history else elt_dbt.erased_by_name %}
    {% set found = find(request, stored, built, order) %}
    {% do report.update(doubts=found.doubts) %}
    {% if not found.rows or (order.columns and not found.columns) %} {{ return(none) }} {% endif %}

    {% set changes = elt_dbt.work_table(
        request, elt_dbt.erased_members_sql(stored, built, found.rows, found.columns)
    ) %}
    {% set total = elt_dbt.count_where(changes, {"total": "_elt_is_hit = 1"}).total %}
    {% if not total %} {{ return(none) }} {% endif %}
    {% if signature %}
        {% if lock %} {% do elt_dbt.claim_lock(request, lock) %} {% endif %}
        {% set built = built if found.columns else elt_dbt.with_erased_column(request, built) %}
        {% set writes = elt_dbt.erasing_writes(request, built, changes, found.columns) %}
        {% set audit = elt_dbt.erased_dimension_audit(request, stored, built, total, signature) %}
        {% do elt_dbt.write_rows(request, elt_dbt.new_result(writes=writes + audit), lock) %}
        {% do elt_dbt.commit_load() %}
    {% endif %}
    {% do report.update(status="erased" if signature else "planned", rows=total) %}
{% endmacro %}

{#
    Drops the dimension's backups from `copy --replace`. They came from another history, so their
    rows cannot be matched.
#}
{% macro drop_replaced(table) %}
    {% set prefix = elt_dbt.service_table(table, "replaced_").identifier %}
    {% for name in list_relations_without_caching(table.without_identifier()) | map(attribute="name") if name.lower().startswith(prefix) %}
        {% do elt_dbt.begin_load() %}
        {% do elt_dbt.drop_table_if_there(table.incorporate(path={"identifier": name})) %}
        {% do elt_dbt.commit_load() %}
    {% endfor %}
{% endmacro %}

{# Returns the stored state, and describe_dimension's answer with the SELECT's columns as `data`. #}
{% macro read_dimension(request) %}
    {% set rows = elt_dbt.fetch_rows(elt_dbt.last_load_sql(request.audit, request.audited)) %}
    {% set stored = elt_dbt.with_last_load(
        request, elt_dbt.new_stored(), rows | first or {"load_number": none}
    ) %}
    {% set built = elt_dbt.tested_dimension(request.target) %}
    {% set data = elt_dbt.data_columns(built.columns.values() | list, built.reserved) %}
    {{ return((stored, dict(built, data=data))) }}
{% endmacro %}

{#
    The members with `_elt_key`, their dates, and in `_elt_began` the time since which they have
    their values.
#}
{% macro dated_members_sql(built, values) %}
    {% set values = values + [built.surrogate.quoted ~ " as _elt_key"] %}
    {% set is_deleted = (
        "is_deleted = " ~ elt_dbt.flag_sql(1)
        if "is_deleted" in built.columns | map("lower")
        else "1 = 0"
    ) %}
    select
        {{ values | join(", ") }},
        case when {{ is_deleted }} then 1 else 0 end as _elt_deleted,
        {% if built.is_versioned %}
            valid_from,
            valid_to,
            {# A deleted version repeats the values of the one before it. #}
            coalesce(
                case
                    when {{ is_deleted }}
                    then lag(valid_from) over (partition by {{ built.identity }} order by version)
                end,
                valid_from
            ) as _elt_began
        {% else %} {{ elt_dbt.open_end() }} as valid_to
        {% endif %}
    from {{ built.members }} as members
{% endmacro %}

{#
    For an erasure that names the dimension itself. Returns the SQL of the selected `rows` with
    their `_elt_key`, the `columns` to set to NULL in them, and `doubts`.
#}
{% macro erased_by_name(request, stored, built, order) %}
    {% set members = elt_dbt.dated_members_sql(
        built, built.data | map(attribute="quoted") | list
    ) %}
    {% set named = "(select * from {} as members where {})".format(
        built.members, elt_dbt.filter_sql(order.filters(built.data))
    ) %}
    {% set rows = elt_dbt.rows_by_key_sql("(" ~ members ~ ") as kept", built.key, named) %}
    {% set is_early = " and _elt_began < " ~ elt_dbt.time_literal(order.before) if order.before %}
    {% set columns = built.data | selectattr("name", "in", order.columns) | list %}
    {{ return({"rows": rows ~ is_early, "columns": columns, "doubts": []}) }}
{% endmacro %}

{#
    The writes to elt_loads. The new row repeats the last build's state, from which the next build
    continues.
#}
{% macro erased_dimension_audit(request, stored, built, total, signature) %}
    {% set last = stored.last or {} %}
    {% set effect = {"opened": 0, "closed": 0, "added": 0, "last_change": none} %}
    {% set state = dict(
        elt_dbt.audited_state(last) if last else {},
        has_erased=built.erased is not none,
        rewrite=elt_dbt.rewrite_state(stored, elt_dbt.new_rewrite(), effect, signature),
    ) %}
    {#
        The load number and format version make an older release refuse the table. That release
        would read erased rows as members with a NULL key.
    #}
    {% set result = elt_dbt.new_result(
        status="erased",
        number=stored.number if last else none,
        counts={"changed": total},
        notes=[elt_dbt.signed(signature)],
        state=state,
    ) %}
    {% set request = dict(
        request, audit=elt_dbt.audit_relation(), as_of=last.as_of or request.as_of
    ) %}
    {% set statements = [
        "update {} set watermark = null where {} and watermark is not null".format(
            request.audit, elt_dbt.is_audit_of_sql([request.target])
        ),
        "update {} set message = {} where {}".format(
            request.audit,
            elt_dbt.text_literal(elt_dbt.erased_message()),
            elt_dbt.may_quote_sql(request, {"downstream": []}),
        ),
        elt_dbt.audit_insert_sql(request, result),
    ] %}
    {% set writes = [] %}
    {% for statement in statements %} {% do writes.append({"sql": statement}) %} {% endfor %}
    {{ return(writes) }}
{% endmacro %}
