{#
    Decides which rows an erasure selects. The history and its log decide this for all other tables
    too.
#}
{#
    `erasing`: the description of an erasure.
    - order: the runner's arguments: the names of the columns that have `filters`, a function
      `filter_on` that builds the filter for a column of any type, the `columns` to set to NULL, and
      the time `before`.
    - plan: the history's columns, with a key that is unique among the selected rows.
    - identity: that key or, without a key, the compared columns.
    - names: the names that each column may have in other tables.
    - before: if set, only versions that began before this time are selected.
    - spell: the current spell of a change feed that began on existing versions, or none.
    - selected: a work table with each selected identity once, and in `_elt_until` the end of its
      last selected version. It is none if the whole table is selected, or if there is no history.
    - tells_deletes: whether `selected` also has `_elt_is_gone`, which is 1 if the row was deleted
      at `_elt_until`.
    - appended_at: the last load's time, if `before` is set and every load appended without a key.
#}
{% macro new_erasing(request, stored, plan, order) %}
    {% set chosen = elt_dbt.selecting_plan(request, stored, plan, order) %}
    {% set fields = {
        "order": order,
        "plan": chosen,
        "identity": chosen.key or chosen.compared,
        "names": elt_dbt.known_names(request, plan),
        "before": order.before and elt_dbt.parse_time(order.before),
        "spell": elt_dbt.spell_in(stored.last or {}),
        "selected": none,
        "tells_deletes": false,
        "appended_at": (
            elt_dbt.last_append(request, stored)
            if order.before and not chosen.key
            else none
        ),
    } %}
    {{ return(fields) }}
{% endmacro %}

{# Returns the erasure with its selection, and its sites. #}
{% macro prepare_erasure(request, stored, plan, order) %}
    {% set erasing = elt_dbt.new_erasing(request, stored, plan, order) %}
    {% set sites, pasts = elt_dbt.erasure_sites(request), [] %}
    {% for site in sites if site.role in ["history", "log"] %}
        {% set tables = {"target": plan.columns, "log": site.columns} %}
        {% if site.role == "history" or (
            erasing.plan.key and elt_dbt.log_fits(dict(stored, tables=tables))
        ) %}
            {% do pasts.append(site) %}
        {% endif %}
    {% endfor %}
    {% if not pasts or not (order.filters or order.before) %}
        {{ return((erasing, sites)) }}
    {% endif %}
    {% set erasing = dict(erasing, selected=elt_dbt.select_identities(request, erasing, pasts)) %}
    {% if erasing.before and pasts | map(attribute="role") | list == ["history", "log"] %}
        {% set selected = elt_dbt.work_table(request, elt_dbt.with_gone_sql(erasing, pasts[0])) %}
        {{ return((dict(erasing, selected=selected, tells_deletes=true), sites)) }}
    {% endif %}
    {{ return((erasing, sites)) }}
{% endmacro %}

{% macro last_append(request, stored) %}
    {% if not stored.last %} {{ return(none) }} {% endif %}
    {% set is_other = (
        elt_dbt.is_audit_of_sql([request.target])
        ~ " and (status = 'adopted' or status = 'loaded' and load_mode <> 'append')"
    ) %}
    {% set others = elt_dbt.count_where(request.audit ~ " as loads", {"total": is_other}).total %}
    {{ return(none if others else stored.last.as_of) }}
{% endmacro %}

{#
    Adds _elt_is_gone. Only the log flags a change feed's deletes, so other tables must recognize
    them by their time.
#}
{% macro with_gone_sql(erasing, history) %}
    select incoming.*, case when later.valid_from is null then 1 else 0 end as _elt_is_gone
    from {{ erasing.selected }} as incoming
    left join
        {{ history.table }} as later
        on {{ elt_dbt.rows_agree(erasing.identity, "incoming", "later", joining=true) }}
        and later.valid_from = incoming._elt_until
{% endmacro %}

{#
    The identities that the runner needs to erase from the lake. The filters may match further keys
    there, so the keys that the history keeps are listed too, as 'kept'.
#}
{% macro marked_identities_sql(erasing, site) %}
    {% set identity = elt_dbt.column_list(erasing.identity) %}
    {% set names = erasing.identity | map(attribute="name") | list %}
    {% set is_deleted = "_elt_is_gone = 1" if erasing.tells_deletes else "1 = 0" %}
    {% set finds_keys = erasing.plan.key and erasing.order.filters | reject("in", names) | list %}
    select
        {{ identity }},
        _elt_until,
        case when {{ is_deleted }} then 'deleted' else 'selected' end as _elt_mark
    from {{ erasing.selected }}
    {% if finds_keys and site.role == "history" and (config.get("meta") or {}).get(
            "elt_staged"
        ) %}
        union all
        select distinct {{ identity }}, {{ elt_dbt.open_end() }}, 'kept'
        from {{ site.table }}
    {% endif %}
{% endmacro %}

{#
    For a table without a key: the latest start of a row that is not erased, although it equals an
    erased row and existed at the same time. None if there is no such row.
#}
{% macro last_later_copy(erasing, history) %}
    {% if erasing.plan.key or not erasing.before or erasing.appended_at %}
        {{ return(none) }}
    {% endif %}
    {% set began = elt_dbt.own_sql(history, "valid_from") %}
    {% set select %}
        select max({{ began }}) as began
        from {{ history.rows }}
        inner join {{ erasing.selected }} as incoming
            on {{ elt_dbt.rows_agree(erasing.identity, "incoming", history.alias, joining=true) }}
        where {{ began }} < incoming._elt_until
            and not {{ elt_dbt.is_early_sql(erasing, began) }}
            and {{ elt_dbt.site_filter_sql(erasing, history) or "1 = 0" }}
            and {{ elt_dbt.has_values_sql(erasing, history) }}
    {% endset %}
    {{ return(elt_dbt.fetch_rows(select)[0].began) }}
{% endmacro %}

{#
    The plan with a key that is unique among the selected rows. Before the current key was chosen,
    other rows may have shared its values or had NULL in it.
#}
{% macro selecting_plan(request, stored, plan, order) %}
    {% if not (stored.tables.target and stored.last and stored.last.get("key_since")) %}
        {{ return(plan) }}
    {% endif %}
    {% set filters = [] %}
    {% for column in plan.columns if column.name in order.filters %}
        {% do filters.append(order.filter_on(column.name, column)) %}
    {% endfor %}
    {{ return(elt_dbt.story_versions(request, stored, plan, filters)[0]) }}
{% endmacro %}

{% macro select_identities(request, erasing, pasts) %}
    {% set matches, ends, identity = [], [], erasing.identity %}
    {% for site in pasts %}
        {% set filter = elt_dbt.site_filter_sql(erasing, site) or "1 = 0" %}
        {# The original values that a correction replaced must not select their key. #}
        {% set filter = filter ~ (" and " ~ elt_dbt.is_change_row_sql() if site.role == "log") %}
        {% do matches.append(elt_dbt.dated_identities_sql(erasing, site, filter)) %}
        {% do ends.append(elt_dbt.dated_identities_sql(erasing, site, "1 = 1")) %}
    {% endfor %}
    {% set rows = matches | join(" union all ") %}
    {% if erasing.plan.key and erasing.order.filters %}
        {% set all = "(" ~ ends | join(" union all ") ~ ") as kept" %}
        {% set rows = elt_dbt.rows_by_key_sql(all, identity, elt_dbt.work_table(request, rows)) %}
    {% endif %}
    {% set rows = "select * from ({}) as dated where {}".format(
        rows, elt_dbt.is_early_sql(erasing, "_elt_seen")
    ) %}
    {{
        return(
            elt_dbt.latest_per_key(
                request, dict(erasing.plan, key=identity), rows, "_elt_until", none
            )
        )
    }}
{% endmacro %}

{% macro dated_identities_sql(erasing, site, condition) %}
    {% set holders, seen = elt_dbt.holders_in(site, erasing.names), elt_dbt.seen_sql(
        erasing, site
    ) %}
    select
        {% for column in erasing.identity -%}
            {{ elt_dbt.read_as(holders.get(column.name), column.type) }} as {{ column.quoted }},
        {% endfor -%}
        {{ seen }} as _elt_seen,
        {{ elt_dbt.own_sql(site, "valid_to") or seen }} as _elt_until
    from {{ site.rows }}
    where {{ elt_dbt.is_data_sql(site) }} and {{ condition }}
{% endmacro %}

{% macro is_early_sql(erasing, time) %}
    {{
        return(
            time ~ " < " ~ elt_dbt.time_literal(erasing.before) if erasing.before else "1 = 1"
        )
    }}
{% endmacro %}

{#
    Returns the stored state and the plan. If the history table is gone or was never loaded, the
    columns come from one of its other tables, and `stored.tables` has no target.
#}
{% macro read_erasable(request) %}
    {% do elt_dbt.check_not_cloned(request) %}
    {% if load_cached_relation(request.target) %}
        {{ return(elt_dbt.read_history(request, 1)[:2]) }}
    {% endif %}
    {% set found = elt_dbt.loads_in_effect([request.target], 1)[0] %}
    {% set latest = found.undo or found.loads | first or {"load_number": none} %}
    {% set stored = elt_dbt.with_last_load(request, elt_dbt.new_stored(), latest) %}
    {% set columns = (elt_dbt.erasure_sites(request) | first or {"columns": []}).columns %}
    {% set records = stored.last.columns if stored.last else elt_dbt.configured_roles(columns) %}
    {{
        return(
            (stored, elt_dbt.recorded_plan(dict(stored, tables={"target": columns}), records))
        )
    }}
{% endmacro %}
