{# The macros of `elt-dbt erase`, in the order in which the runner calls them. #}
{# Reports the columns with their roles. There are none if no table of this history exists. #}
{% macro describe_erasable(report) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_reading() %}
    {% set stored, plan = elt_dbt.read_erasable(request) %}
    {% do report.update(
        columns=plan.columns, has_history=true if stored.tables.target else false
    ) %}
{% endmacro %}

{#
    Counts the selected rows in each table. `take` is called with a cursor over the selected
    identities.
#}
{% macro survey_erasure(report, order, take) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_reading() %}
    {% set stored, plan = elt_dbt.read_erasable(request) %}
    {% set erasing, sites = elt_dbt.prepare_erasure(request, stored, plan, order) %}
    {% set until = elt_dbt.own_column("_elt_until", "timestamp") %}
    {% set mark = elt_dbt.own_column("_elt_mark", "text") %}
    {% do report.update(
        identity=erasing.identity,
        is_keyed=erasing.plan.key != [],
        exported=erasing.identity + ([until] if erasing.before else []) + [mark],
        leftovers=elt_dbt.leftover_tables(request, order.scratch),
        messages=elt_dbt.count_where(
            request.audit ~ " as loads", {"found": elt_dbt.may_quote_sql(request, order)}
        ).found
        + elt_dbt.corrections_with_reason(request)
        | length,
        tables=[],
    ) %}
    {% for site in sites %}
        {% set rows = elt_dbt.count_selected(erasing, site) %}
        {% do report.tables.append({"role": site.role, "table": site.table, "rows": rows}) %}
        {% if site.role == "history" %}
            {% set is_open = "case when {} = {} then 1 else 0 end".format(
                elt_dbt.own_sql(site, "valid_to"), elt_dbt.open_end()
            ) %}
            {% do report.update(open=elt_dbt.count_selected(erasing, site, is_open)) %}
            {% do report.update(later_copy=elt_dbt.last_later_copy(erasing, site)) %}
        {% endif %}
    {% endfor %}
    {% if erasing.selected %}
        {% set rows = elt_dbt.marked_identities_sql(erasing, sites[0]) %}
        {% do elt_dbt.read_in_batches(
            "select {} from ({}) as marked".format(
                elt_dbt.as_text_sql(report.exported), rows
            ),
            take,
        ) %}
    {% endif %}
{% endmacro %}

{# How many of the selected rows the model's SELECT still gives. #}
{% macro count_in_source(report, order) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_reading() %}
    {% set stored, plan = elt_dbt.read_erasable(request) %}
    {% set erasing = elt_dbt.prepare_erasure(request, stored, plan, order)[0] %}
    {% set rows = "(\n" ~ elt_dbt.nestable(request.select) ~ "\n) as source_rows" %}
    {% set site = elt_dbt.new_site(
        "source",
        none,
        elt_dbt.select_columns(request.select),
        rows=rows,
        alias="source_rows",
    ) %}
    {% do report.update(rows=elt_dbt.count_selected(erasing, site)) %}
{% endmacro %}

{% macro drop_leftovers(report, scratch) %}
    {% do elt_dbt.begin_load() %}
    {% for table in elt_dbt.leftover_tables(elt_dbt.history_request(report), scratch) %}
        {% do elt_dbt.drop_table_if_there(table) %}
    {% endfor %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}

{#
    The rewrite that erases from the history, from every other table and from the audit, in one
    transaction.
#}
{% macro erase_rewrite(request, stored, plan, order) %}
    {% set erasing, sites = elt_dbt.prepare_erasure(request, stored, plan, order) %}
    {% set rewrite = elt_dbt.new_rewrite(status="erased", notes=order.notes) %}
    {% set writes, state = [], {} %}
    {% for site in sites %}
        {% if site.role == "history" %} {% continue %} {% endif %}
        {% do writes.extend(elt_dbt.site_writes(erasing, site)) %}
        {% if site.role == "log" and not order.columns %}
            {% do state.update(elt_dbt.unlogged_state(erasing, site)) %}
        {% endif %}
    {% endfor %}
    {% do writes.extend(elt_dbt.audit_erasing_writes(request, stored, erasing, sites)) %}
    {% set rewrite = dict(rewrite, writes=writes, state=state) %}
    {% if not stored.tables.target %} {{ return(rewrite) }} {% endif %}
    {% set versions = elt_dbt.blanked_versions if order.columns else elt_dbt.erased_versions %}
    {{ return(dict(rewrite, **versions(request, plan, erasing, sites[0]))) }}
{% endmacro %}

{# The fields of a rewrite that removes the selected versions. #}
{% macro erased_versions(request, plan, erasing, site) %}
    {% set condition = elt_dbt.is_early_sql(erasing, elt_dbt.own_sql(site, "valid_from")) %}
    {% if not (erasing.plan.key and erasing.order.filters) %}
        {{ return({"condition": condition ~ " and " ~ elt_dbt.site_filter_sql(erasing, site)}) }}
    {% endif %}
    {{ return({"condition": condition, "among": erasing.selected, "identity": erasing.identity}) }}
{% endmacro %}

{#
    The fields of a rewrite that sets columns of the selected versions to NULL, and merges each
    version with any neighbours that it then equals.
#}
{% macro blanked_versions(request, plan, erasing, site) %}
    {% set chosen = elt_dbt.erased_versions(request, plan, erasing, site) %}
    {% set is_blanked = chosen.condition ~ " and " ~ elt_dbt.has_values_sql(erasing, site) %}
    {% set blanked, equal = erasing.order.columns, ["1 = 1"] %}
    {% set identity = erasing.identity | rejectattr("name", "in", blanked) | list %}
    {% for column in erasing.identity if column.name in blanked %}
        {% do equal.append(site.alias ~ "." ~ column.quoted ~ " is null") %}
    {% endfor %}
    {% set rows = elt_dbt.removed_versions_sql(
        request, plan, elt_dbt.new_rewrite(**dict(chosen, condition=is_blanked))
    ) %}
    {% set keys = identity and "select {} from ({}) as blanked".format(
        elt_dbt.column_list(identity), rows
    ) %}
    {% set fields = {
        "condition": "{} or {}".format(is_blanked, equal | join(" and ")),
        "among": elt_dbt.work_table(request, keys) if keys else none,
        "identity": identity,
    } %}
    {% if erasing.plan.key %}
        {% set fields = elt_dbt.with_neighbours(request, identity, rows) %}
    {% endif %}
    {% set removed = elt_dbt.removed_versions_sql(request, plan, elt_dbt.new_rewrite(**fields)) %}
    {% set versions %}
        select
            {% for column in plan.columns -%}
                {% if column.name in blanked -%}
                    case when {{ is_blanked }} then {{ elt_dbt.read_as(none, column.type) }} else {{ elt_dbt.read_as(column, column.type) }} end as
                {% endif -%}
                {{ column.quoted }},
            {% endfor -%}
            valid_from, valid_to {%- if not plan.key %}, _elt_copy {%- endif %}
        from ({{ removed }}) as {{ site.alias }}
    {% endset %}
    {{ return(dict(fields, added=elt_dbt.merge_blanked(request, plan, versions))) }}
{% endmacro %}

{# The fields of a rewrite that removes these `rows`, and the versions that touch one of them. #}
{% macro with_neighbours(request, key, rows) %}
    {% set identity, starts = key + [elt_dbt.own_column("valid_from", "timestamp")], [] %}
    {% set select = "select {}, {} from ({}) as chosen" %}
    {% set names = elt_dbt.column_list(key) %}
    {% set earlier = elt_dbt.rows_by_key_sql(
        request.target ~ " as kept",
        key + [elt_dbt.own_column("valid_to", "timestamp")],
        elt_dbt.work_table(request, select.format(names, "valid_from as valid_to", rows)),
    ) %}
    {% for time, part in [("valid_from", rows), ("valid_to", rows), ("valid_from", earlier)] %}
        {% do starts.append(select.format(names, time, part)) %}
    {% endfor %}
    {% set among = elt_dbt.work_table(request, starts | join(" union all ")) %}
    {{ return({"condition": "1 = 1", "among": among, "identity": identity}) }}
{% endmacro %}

{#
    Merges versions after columns were set to NULL. A column that is ignored today may have been
    compared in the past, so versions with a key must be equal in ignored columns too. A change
    feed's versions are merged as its log would merge them, since the log keeps the ignored values.
#}
{% macro merge_blanked(request, plan, versions) %}
    {% if not plan.key %} {{ return(elt_dbt.merge_versions(request, plan, versions)) }} {% endif %}
    {% set spells, compared = elt_dbt.feed_spells(elt_dbt.read_history(request)[2]), [] %}
    {% if spells %}
        {% set rows, is_own = elt_dbt.work_table(request, versions), elt_dbt.is_mergeable_sql(
            spells
        ) %}
        {% set logged = "select * from {} where not ({})".format(rows, is_own) %}
        {% set versions = "select * from {} union all select * from {} where {}".format(
            elt_dbt.merge_versions(request, plan, logged), rows, is_own
        ) %}
    {% endif %}
    {% for column in plan.columns if "key" not in column.roles %}
        {% if column in plan.compared or "watermark" not in column.roles %}
            {% do compared.append(
                dict(column, forms=elt_dbt.exact_forms(column.type, column.type))
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(elt_dbt.merge_versions(request, dict(plan, compared=compared), versions)) }}
{% endmacro %}

{# The audit's record of the rows that the erasure removes from a change feed's log. #}
{% macro unlogged_state(erasing, site) %}
    {% set load = "case when {}.{} then {} end".format(
        site.alias, elt_dbt.is_change_row_sql(), elt_dbt.own_sql(site, "_elt_load")
    ) %}
    {% set removed = elt_dbt.selected_in_sql(erasing, site, load) %}
    {% set going = "(select _elt_value as _elt_load from ({}) as removed where _elt_value is not null) as going" %}
    {#
        The originals that a correction kept may be erased too, so they do not count as a load's
        rows.
    #}
    {% set log = "(select _elt_load from {} where _elt_deleted <> {}) as logged".format(
        site.table, elt_dbt.mark_codes().corrected
    ) %}
    {{ return(elt_dbt.pruned_log_state(log, going.format(removed)) if removed else {}) }}
{% endmacro %}

{# Replaces rewrite_history when the history table is gone and only its other tables are left. #}
{% macro erase_without_history(report, order, signature) %}
    {% set request = elt_dbt.history_request(report) %}
    {% do elt_dbt.begin_load() %}
    {% set lock = elt_dbt.take_lock(request) %}
    {% set stored, plan = elt_dbt.read_erasable(request) %}
    {% if stored.tables.target %} {% do elt_dbt.refuse(request, "came_between") %} {% endif %}
    {% set rewrite = elt_dbt.erase_rewrite(request, stored, plan, order) %}
    {% set effect = {"opened": 0, "closed": 0, "added": 0, "last_change": none} %}
    {% set result = elt_dbt.new_result(
        status=rewrite.status,
        notes=[elt_dbt.signed(signature)] + rewrite.notes,
        state={"rewrite": elt_dbt.rewrite_state(stored, rewrite, effect, signature)},
    ) %}
    {% set audit = {"sql": elt_dbt.audit_insert_sql(dict(request, settings=none), result)} %}
    {% if lock %}
        {% do elt_dbt.require_schema(lock.table) %} {% do elt_dbt.claim_lock(request, lock) %}
    {% endif %}
    {% do elt_dbt.write_rows(request, dict(result, writes=rewrite.writes + [audit]), lock) %}
    {% do elt_dbt.commit_load() %}
    {% do report.update(status=rewrite.status, removed=0, added=0, message=none) %}
{% endmacro %}
