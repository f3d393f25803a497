{#
    Compares a dimension that is fed from a history. A history's past can change, for example when a
    change row arrives late. Each load therefore derives the wanted versions, pairs them with the
    dimension's existing rows, and keeps the surrogate keys of those rows.
#}
{% macro compare_versions(request, stored, plan, members) %}
    {% set start, end = elt_dbt.input_date(request, plan, "valid_from"), elt_dbt.input_date(
        request, plan, "valid_to"
    ) %}
    {% set plan = dict(plan, changed_at=start, ended_at=end) %}
    {% set rows, changed_keys = elt_dbt.input_versions(request, stored, plan, members) %}
    {% set received, notes = elt_dbt.one_change_per_moment(request, plan, rows) %}
    {% set spans = elt_dbt.work_table(request, elt_dbt.spans_sql(plan, received)) %}
    {% set starts = [elt_dbt.check_spans(request, spans), elt_dbt.latest_start_read(stored)] %}

    {% set is_absent = elt_dbt.absence_from_input(plan, spans, changed_keys) %}
    {% set withdrawn = elt_dbt.withdrawn_members(request, stored, plan, members, is_absent) %}
    {% set members = (
        elt_dbt.members_sql(stored, plan, withdrawn.table) if withdrawn.table else members
    ) %}
    {% set wanted = elt_dbt.wanted_versions(request, stored, plan, spans, members, is_absent) %}
    {% set unchanged = elt_dbt.count_unchanged(plan, members, changed_keys) %}
    {% if request.settings.load == "full" %}
        {% set open_rows = stored.versions and elt_dbt.live_members_sql(members) %}
        {% do elt_dbt.check_deleted_versions(request, plan, wanted, open_rows, unchanged) %}
    {% endif %}
    {% set result = elt_dbt.reconcile_members(
        request, stored, plan, spans, wanted, members, withdrawn
    ) %}
    {% set counts = dict(result.counts, identical=result.counts.identical + unchanged) %}
    {% set latest = starts | select | max %}
    {% set state = {"latest_start": latest.isoformat()} if latest else {} %}
    {{ return(dict(result, counts=counts, notes=notes + result.notes, state=state)) }}
{% endmacro %}

{% macro check_deleted_versions(request, plan, wanted, open_rows, unchanged) %}
    {% set latest = "select * from " ~ wanted ~ " where valid_to = " ~ elt_dbt.open_end() %}
    {% set diff = elt_dbt.diff_sql(request, plan, latest, open_rows) %}
    {% set counts = elt_dbt.count_diff("(" ~ diff ~ ") as diff") %}
    {# The diff counts the unchanged keys as deleted, because no versions were derived for them. #}
    {% do counts.update(
        deleted=counts.deleted - unchanged, identical=counts.identical + unchanged
    ) %}
    {% do elt_dbt.check_deletes(request, plan, counts) %}
{% endmacro %}

{# The result that turns the members into the wanted versions. #}
{% macro reconcile_members(request, stored, plan, spans, wanted, members, withdrawn) %}
    {% set pairs = elt_dbt.work_table(request, elt_dbt.pairs_sql(stored, plan, wanted, members)) %}
    {% set retired = elt_dbt.retired_members(request, stored, plan, spans, members, pairs) %}
    {% set table = elt_dbt.work_table(
        request, elt_dbt.version_changes_sql(plan, wanted, members, pairs)
    ) %}
    {% set conditions = {
        "new": "_elt_opens = 1 and _elt_deleted = 0 and _elt_version = 1",
        "changed": "_elt_opens = 1 and _elt_deleted = 0 and _elt_version > 1",
        "deleted": "_elt_opens = 1 and _elt_deleted = 1",
        "rewritten": "_elt_opens = 0",
        "redated": "_elt_redated = 1",
    } %}
    {% set counts = elt_dbt.count_where(table, conditions) %}
    {% set rewritten, redated = counts.pop("rewritten"), counts.pop("redated") %}
    {% set member_changes = elt_dbt.new_member_changes(
        table=table,
        members=members,
        removed=[withdrawn, retired]
        | selectattr("total")
        | map(attribute="table")
        | list,
        opening=counts.values() | sum,
        rewriting=rewritten,
        rewritten_columns=plan.columns | selectattr("source") | list,
    ) %}
    {% set paired = "{} as wanted inner join {} as pairs on pairs._elt_row = wanted._elt_row" %}
    {% set is_open = "_elt_deleted = 0 and valid_to = " ~ elt_dbt.open_end() %}
    {% do counts.update(
        identical=elt_dbt.count_where(paired.format(wanted, pairs), {"open": is_open}).open
    ) %}
    {% set notes = elt_dbt.changed_past_notes(withdrawn.total, retired.total, redated) %}
    {{
        return(
            elt_dbt.new_result(
                counts=counts, rewritten=rewritten, notes=notes, work=member_changes
            )
        )
    }}
{% endmacro %}

{#
    Pairs the dimension's rows one to one with the wanted versions. A row is paired first with a
    version that has the same values and overlaps it in time, and otherwise with a version that has
    the same start. After a correction, which changes values and not times, the start comes first.
#}
{% macro pairs_sql(stored, plan, wanted, members) %}
    {% set versioned = elt_dbt.versioned_columns(plan) %}
    {% set shared = versioned | selectattr("source") | selectattr("stored") | list %}
    {% set start = elt_dbt.own_column("valid_from", "timestamp") %}
    {% set same_key = elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) %}
    {% set ways = [
        elt_dbt.rows_agree(shared, "incoming", "kept", joining=true)
        ~ " and incoming.valid_from < kept.valid_to and kept.valid_from < incoming.valid_to",
        elt_dbt.rows_agree([start], "incoming", "kept", joining=true)
        ~ " and (kept.valid_from= incoming._elt_start or ("
        ~ elt_dbt.may_be_backdated_sql(stored, "incoming._elt_start")
        ~ "))",
    ] %}
    select _elt_row, _elt_key
    from
        (
            select
                preferred.*,
                row_number() over (partition by _elt_row order by way, valid_from) as claim
            from
                (
                    select
                        candidates.*,
                        row_number() over (partition by _elt_key order by way, _elt_row) as choice
                    from
                        (
                            {% for condition in (
                                ways[::-1] if stored.dimension.is_edited else ways
                            ) %}
                                select
                                    incoming._elt_row,
                                    kept._elt_key,
                                    kept.valid_from,
                                    {{ loop.index }} as way
                                from {{ wanted }} as incoming
                                inner join
                                    ({{ members }}) as kept
                                    on {{ same_key }}
                                    and incoming._elt_deleted = kept._elt_deleted
                                    and {{ condition }}
                                    {{ "union all" if not loop.last }}
                            {% endfor %}
                        ) as candidates
                ) as preferred
            where choice = 1
        ) as claimed
    where claim = 1
{% endmacro %}

{#
    The rows that the history no longer has a version for: a work `table` of their keys, and their
    `total`.
#}
{% macro retired_members(request, stored, plan, spans, members, pairs) %}
    {% set select %}
        select kept._elt_key, case when kept.valid_to <= incoming._elt_changed_at or (kept.valid_to = {{ elt_dbt.open_end() }} and kept.valid_from < incoming._elt_changed_at) then 1 else 0 end as is_early
        from ({{ members }}) as kept
        inner join ({{ elt_dbt.first_spans_sql(plan, spans) }}) as incoming
            on {{ elt_dbt.rows_agree(plan.key, "incoming", "kept", joining=true) }}
        left join {{ pairs }} as pairs on pairs._elt_key = kept._elt_key
        where pairs._elt_key is null
    {% endset %}
    {% set table, undo = elt_dbt.work_table(request, select), stored.upstream_undo %}
    {% set is_early = "is_early = 1" ~ (" and _elt_key <= " ~ undo.highest_key if undo) %}
    {% set found = elt_dbt.count_where(table, {"total": "1 = 1", "early": is_early}) %}
    {% if found.early and not elt_dbt.is_on("elt_allow_deletes") %}
        {% do elt_dbt.refuse(
            request, "shortened_history", elt_dbt.counted(found.early, "version")
        ) %}
    {% endif %}
    {{ return({"table": table, "total": found.total}) }}
{% endmacro %}

{% macro changed_past_notes(withdrawn, retired, redated) %}
    {% set notes, counts = [], {
        "Removed {} that came with an undone load.": withdrawn,
        "Removed {} that the history no longer has.": retired,
        "Re-dated {} because the history's past has changed.": redated,
    } %}
    {% for template, count in counts.items() if count %}
        {% set note = template.format(elt_dbt.counted(count, "version")) %}
        {% do notes.append(note ~ " Rebuild the facts of that time.") %}
    {% endfor %}
    {{ return(notes) }}
{% endmacro %}

{#
    The wanted versions that the dimension lacks or stores differently. A dropped column keeps its
    values.
#}
{% macro version_changes_sql(plan, wanted, members, pairs) %}
    {% set columns = plan.columns | selectattr("source") | reject("in", plan.key) | list %}
    {% for name in ["valid_from", "valid_to"] %}
        {% do columns.append(elt_dbt.own_column(name, "timestamp")) %}
    {% endfor %}
    {% do columns.append(elt_dbt.own_column("_elt_version")) %}
    select
        incoming.*,
        kept._elt_key as _elt_prior,
        case when kept._elt_key is null then 1 else 0 end as _elt_opens,
        case
            when
                kept.valid_from <> incoming.valid_from
                or kept.valid_to not in (incoming.valid_to, {{ elt_dbt.open_end() }})
            then 1
            else 0
        end as _elt_redated
    from {{ wanted }} as incoming
    left join {{ pairs }} as pairs on pairs._elt_row = incoming._elt_row
    left join ({{ members }}) as kept on kept._elt_key = pairs._elt_key
    where kept._elt_key is null or not ({{ elt_dbt.rows_agree(columns, "incoming", "kept") }})
{% endmacro %}
