{#
    Compares a change feed. Every distinct change row is kept in the log table. Each key that has a
    new change row is derived again from all its rows, so the result depends neither on the order of
    the rows nor on how they were split into loads.
#}
{% macro compare_feed(request, stored, plan, open_rows) %}
    {% set source_rows = elt_dbt.source_rows_sql(request, plan) %}
    {% do elt_dbt.check_feed(request, stored, plan, open_rows) %}
    {% set received = elt_dbt.work_table(request, source_rows) %}
    {% set watermark = elt_dbt.next_watermark(plan, received) %}
    {% set received, pruned = elt_dbt.without_pruned(request, stored, plan, received) %}
    {% set corrected = elt_dbt.with_corrections(request, stored, plan, received) %}
    {% set fresh = elt_dbt.work_table(
        request, elt_dbt.fresh_changes_sql(stored, plan, corrected)
    ) %}
    {% set logged, notes = elt_dbt.count_fresh_changes(request, plan, received, fresh) %}
    {% set notes = pruned + notes %}

    {% set versions, more_notes = elt_dbt.derive_feed(request, stored, plan, fresh) %}
    {% set diff = elt_dbt.net_diff(request, plan, versions, open_rows) %}
    {{
        return(
            elt_dbt.new_result(
                counts=elt_dbt.count_diff(diff),
                notes=notes + more_notes,
                watermark=watermark,
                state={"logged": logged},
                diff=diff,
                open_rows=open_rows,
                work=(fresh, versions),
            )
        )
    }}
{% endmacro %}

{# Returns a work table of versions, and notes. #}
{% macro derive_feed(request, stored, plan, fresh) %}
    {% set changes = elt_dbt.feed_sql(stored, plan, fresh) %}
    {% if not stored.spell %}
        {{ return(elt_dbt.derive_versions(request, plan, changes)) }}
    {% endif %}
    {% set logged = elt_dbt.logged_rows_sql(stored, plan) if stored.tables.log else none %}
    {% set versions, notes, classified = elt_dbt.derive_after_past(
        request, stored, plan, changes, logged
    ) %}
    {{ return((versions, notes + elt_dbt.past_notes(stored, classified))) }}
{% endmacro %}

{% macro check_feed(request, stored, plan, open_rows) %}
    {% set goes_on = (
        stored.last
        and stored.last.load_mode == "events"
        and not elt_dbt.begins_spell(stored)
    ) %}
    {% for role in ["key", "changed_at"] if goes_on and stored.tables.log and elt_dbt.role_moved(plan.columns, role) %}
        {% do elt_dbt.refuse(request, "feed_redefined", role) %}
    {% endfor %}
    {% if plan.key_retyped %}
        {% do elt_dbt.check_open_rows(request, plan.key, open_rows) %}
    {% endif %}
    {% if stored.spell and (plan.key_changed or plan.key_retyped) %}
        {% set was_open = "valid_from <= {0} and valid_to > {0}".format(
            elt_dbt.time_literal(stored.spell.after)
        ) %}
        {% do elt_dbt.check_open_rows(
            request, plan.key, elt_dbt.versions_where_sql(stored, plan, was_open)
        ) %}
    {% endif %}
    {% set logged = elt_dbt.holding_columns(plan.columns, stored.tables.log) %}
    {% for column in plan.columns if column.name in logged %}
        {#
            The log may already have the new type, if a load stopped between altering the two
            tables.
        #}
        {% set found = logged[column.name] %}
        {% if not column.stored or found.declared not in [
            column.stored.declared,
            column.type.name,
        ] %}
            {% do elt_dbt.refuse(
                request, "log_differs", found.name, stored.relations.log.identifier
            ) %}
        {% endif %}
    {% endfor %}
    {% set rank = plan.dedupe_by %}
    {% if rank and (
        rank.source.type.stands_in or rank.type.family == "text" != rank.source.type.family
    ) %}
        {% do elt_dbt.refuse(request, "rank_became_text", rank.source.name, rank.source.declared) %}
    {% endif %}
{% endmacro %}

{# Returns how many of the received rows are new to the log, and notes. #}
{% macro count_fresh_changes(request, plan, received, fresh) %}
    {% set count = elt_dbt.warehouse_facts().count %}
    {% set select %}
        select
            {{ count }}(*) - {{ count }}(case when _elt_changed_at < {{ elt_dbt.open_end() }} then 1 end) as undated,
            {{ count }}(*) as total,
            (select {{ count }}(*) from {{ fresh }}) as logged
        from {{ received }}
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% if found.undated %}
        {% set undated = elt_dbt.counted(found.undated, "change row") %}
        {% set column = plan.changed_at.source %}
        {% set condition = "{0} is null or {0} >= '2999-12-31'".format(column.quoted) %}
        {% do elt_dbt.refuse(request, "undated_changes", column.name, undated, tojson(condition)) %}
    {% endif %}
    {% set known = elt_dbt.counted(found.total - found.logged, "duplicate row") %}
    {% set note = "Left out " ~ known ~ ", identical to one already received." %}
    {{ return((found.logged | int, [note] if found.total > found.logged else [])) }}
{% endmacro %}

{# All change rows of the keys whose history must be derived. #}
{% macro feed_sql(stored, plan, fresh) %}
    {% set every_key = (
        not stored.versions
        or elt_dbt.role_moved(plan.columns, "ignore")
        or elt_dbt.role_moved(plan.columns, "dedupe_by")
        or elt_dbt.comparison_changed(plan)
    ) %}
    {% set columns = elt_dbt.feed_columns_sql(plan) %}
    {% set is_fresh = {} if every_key else elt_dbt.has_key_in(plan.key, fresh) %}
    select {{ columns }} {% if stored.spell %}, {{ stored.number }} as _elt_load {% endif %}
    from {{ fresh }} as kept
    {% if stored.tables.log %}
        {# A join, because not every warehouse can correlate a subquery through an OR. #}
        union all
        select {{ columns }} {% if stored.spell %}, kept._elt_load {% endif %}
        from ({{ elt_dbt.logged_rows_sql(stored, plan) }}) as kept
        left join
            {{ fresh }} as incoming on {{ elt_dbt.same_change(plan, or_fuller=true) }}
            {{ is_fresh.join }}
        where incoming._elt_deleted is null {% if is_fresh %} and {{ is_fresh.found }} {% endif %}
    {% endif %}
{% endmacro %}

{#
    Whether any column is compared differently than in the last load, as when text has become a
    number.
#}
{% macro comparison_changed(plan) %}
    {% for column in plan.columns if column.last and column.last.type != (column.source.type.name if column.source) %}
        {% if elt_dbt.recorded_forms(column.type, column.last) != column.forms %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{% macro feed_columns_sql(plan) %}
    {% for column in plan.columns -%} kept.{{ column.quoted }}, {% endfor -%}
    kept._elt_changed_at,
    kept._elt_deleted
    {% if plan.dedupe_by %}, kept.{{ plan.dedupe_by.quoted }} as _elt_rank {% endif %}
{% endmacro %}
