{% macro compare_dimension(request, stored, plan) %}
    {% set settings, members = request.settings, elt_dbt.members_sql(stored, plan) %}
    {% if plan.key_changed and stored.last and stored.versions and stored.dimension.is_versioned %}
        {% do elt_dbt.refuse(request, "key_redefined") %}
    {% elif stored.versions and (plan.key_changed or plan.key_retyped) %}
        {# Deleted members count too, since their keys may return. #}
        {% do elt_dbt.check_open_rows(request, plan.key, elt_dbt.latest_members_sql(members)) %}
    {% endif %}
    {% set compare = (
        elt_dbt.compare_versions if settings.from_history else elt_dbt.compare_members
    ) %}
    {% set state = {
        "highest_key": stored.dimension.highest_key,
        "undos": stored.dimension.undos,
        "is_backdated": settings.backdate_first_version,
        "has_unknown_member": settings.unknown_member,
    } %}
    {% if stored.dimension.erased %} {% do state.update(has_erased=true) %} {% endif %}
    {% if stored.dimension.edits %} {% do state.update(edits=stored.dimension.edits) %} {% endif %}
    {% set result = compare(request, stored, plan, members) %}
    {{ return(dict(result, state=dict(state, **result.state))) }}
{% endmacro %}

{# Compares a dimension whose input has the current state of each member. #}
{% macro compare_members(request, stored, plan, members) %}
    {% set result = elt_dbt.compare_rows(
        request, plan, stored.versions and elt_dbt.live_members_sql(members)
    ) %}
    {% set member_changes = elt_dbt.new_member_changes(
        members=members, rewritten_columns=plan.columns
    ) %}
    {% if not result.counts.new + result.counts.changed + result.counts.deleted %}
        {{ return(dict(result, work=member_changes)) }}
    {% endif %}
    {% set table = elt_dbt.work_table(
        request, elt_dbt.member_changes_sql(request, plan, result.diff, members)
    ) %}
    {% set conditions = {
        "opening": "_elt_opens = 1",
        "closing": "_elt_opens = 1 and _elt_prior is not null",
        "standing": "_elt_prior is not null",
    } %}
    {% set found, is_versioned = (
        elt_dbt.count_where(table, conditions),
        stored.dimension.is_versioned,
    ) %}
    {% set member_changes = dict(
        member_changes,
        table=table,
        opening=found.opening,
        closing=found.closing,
        rewriting=0 if is_versioned else found.standing,
        spreads_type1=is_versioned and found.standing > 0,
    ) %}
    {{ return(dict(result, work=member_changes)) }}
{% endmacro %}

{#
    Joins the diff's changed rows to the latest version of their member, which may be a deleted
    version.
#}
{% macro member_changes_sql(request, plan, diff, members) %}
    {% set as_of, versioned = elt_dbt.time_literal(request.as_of), elt_dbt.versioned_columns(
        plan
    ) %}
    select
        {% for column in plan.columns -%} incoming.{{ column.quoted }}, {% endfor -%}
        kept._elt_key as _elt_prior,
        case
            when kept._elt_key is null
            then 1
            {% if not request.materialization.overwrites -%}
                when incoming.indicator <> 'C'
                then 1
                when not ({{ elt_dbt.rows_agree(versioned, "incoming", "kept") }})
                then 1
            {% endif -%}
            else 0
        end as _elt_opens,
        coalesce(kept._elt_version, 0) + 1 as _elt_version,
        case incoming.indicator when 'D' then 1 else 0 end as _elt_deleted,
        {{ elt_dbt.start_sql(request.settings, as_of, "kept._elt_key is null") }} as valid_from,
        {{ elt_dbt.open_end() }} as valid_to
    from {{ diff }} as incoming
    left join
        ({{ elt_dbt.latest_members_sql(members) }}) as kept
        on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
    where incoming.indicator in ('N', 'C', 'D')
{% endmacro %}

{% macro start_sql(settings, time, is_first) %}
    {% if not settings.backdate_first_version %} {{ return(time) }} {% endif %}
    {% set start = "case when {0} and {1} > {2} then {2} else {1} end" %}
    {{ return(start.format(is_first, time, elt_dbt.beginning_of_time())) }}
{% endmacro %}
