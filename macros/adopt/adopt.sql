{# `elt-dbt adopt`: copies another tool's history into this model's. _adopt.yml describes `old`. #}
{% macro adopt_history(report, old, scratch={}) %}
    {% do elt_dbt.require_audit() %}
    {% set load = elt_dbt.new_load(
        this.incorporate(type="table"), elt_dbt.history_kind(), report
    ) %}
    {% do load.update(stage=scratch.stage, audit=elt_dbt.audit_relation()) %}
    {% do elt_dbt.require_schema(this) %}
    {% do elt_dbt.begin_load() %}
    {% do elt_dbt.lock_table(load.target) %}
    {% do load.update(settings=elt_dbt.read_settings(load)) %}
    {% do load.update(original=elt_dbt.table_to_adopt(load, old)) %}
    {% do elt_dbt.await_turn(load, load.target) %}
    {% do elt_dbt.inspect_history(load) %}
    {% if load.versions or load.last %} {% do elt_dbt.refuse(load, "has_history") %} {% endif %}
    {% set nothing_staged = elt_dbt.read_stage(load) if load.settings.staged %}
    {% if nothing_staged %} {% do report.update(nothing_staged) %} {{ return(none) }} {% endif %}

    {% do elt_dbt.read_original(load, old) %}
    {% do elt_dbt.check_leftover_columns(load) %}
    {% do elt_dbt.check_adopted_dates(load) %}
    {% if load.key and old.checks_gaps and not load.layout.tool %}
        {% do elt_dbt.check_adopted_gaps(load) %}
    {% endif %}
    {% do elt_dbt.check_respelled_columns(load) %}
    {% do elt_dbt.write_adoption(load, elt_dbt.count_adopted(load)) %}
{% endmacro %}

{# A run does this before dbt's threads start. #}
{% macro require_audit() %}
    {% if elt_dbt.has_audit() %} {{ return(none) }} {% endif %}
    {% do elt_dbt.require_schema(elt_dbt.audit_relation()) %}
    {% do elt_dbt.run_sql(elt_dbt.audit_table_sql(elt_dbt.audit_relation())) %}
{% endmacro %}

{% macro table_to_adopt(load, old) %}
    {% set path = old.path or elt_dbt.read_path(old.name, model) %}
    {% set relation, hint = elt_dbt.find_table(path) if path else (none, "") %}
    {% if not relation %}
        {% do elt_dbt.refuse(load, "nothing_to_adopt", old.name, hint) %}
    {% endif %}
    {% for ours in [load.target, elt_dbt.companion(load.target, "_diff")] %}
        {% if elt_dbt.audit_name(relation) | lower == elt_dbt.audit_name(ours) | lower %}
            {% do elt_dbt.refuse(load, "adopts_itself", ours.identifier) %}
        {% endif %}
    {% endfor %}
    {% if load.settings.load == "events" %} {% do elt_dbt.refuse(load, "adopts_feed") %} {% endif %}
    {{ return(relation) }}
{% endmacro %}

{# Reads the old table once, into load.adopted, so that the checks judge what is copied. #}
{% macro read_original(load, old) %}
    {% set columns = elt_dbt.select_columns("select * from " ~ load.original) %}
    {% do elt_dbt.describe_source(load, elt_dbt.model_sql(load)) %}
    {% set source_names = load.source_columns | map(attribute="name") | list %}
    {% set layout, values = old.lay_out(columns, source_names, load.settings.exclude_columns), [] %}
    {% do load.update(layout=layout) %}
    {% do elt_dbt.check_snapshot_clock(load, old) %}
    {% for name, column in layout.columns.items() %}
        {% do values.append(
            elt_dbt.read_as(column, column.type) ~ " as " ~ elt_dbt.quote_name(name)
        ) %}
    {% endfor %}
    {% set select %}
        select
            {{ values | join(", ") }},
            {{ elt_dbt.adopted_dates_sql(layout, old) }},
            {{ elt_dbt.delete_flag_sql(layout.deleted) }} as _elt_deleted
        from {{ load.original }}
    {% endset %}
    {% do load.update(adopted=elt_dbt.work_table(load, select)) %}
    {% do elt_dbt.plan_adopted_columns(load) %}
{% endmacro %}

{# 1 for a row that only records a delete, 0 for a version, and NULL if the flag says neither. #}
{% macro delete_flag_sql(column) %}
    {% if not column %} {{ return("0") }} {% endif %}
    {% set text = elt_dbt.text_sql(dict(column, quoted=elt_dbt.quote_name(column.name))) %}
    {% set flag = "lower(rtrim(coalesce({}, '')))".format(text) %}
    case
        when {{ flag }} in ('true', 't', '1', 'y', 'yes')
        then 1
        when {{ flag }} in ('false', 'f', '0', 'n', 'no', '')
        then 0
    end
{% endmacro %}

{# The old rows that meet a condition, under the history's names and types. #}
{% macro adopted_rows_sql(load, condition="_elt_deleted = 0 and valid_from < valid_to") %}
    select
        {% for column in load.columns -%}
            {{ elt_dbt.read_as(column.stored, column.type) }} as {{ column.quoted }},
        {% endfor -%}
        valid_from,
        valid_to,
        _elt_deleted
    from {{ load.adopted }}
    where {{ condition }}
{% endmacro %}

{# How many versions there are to copy, how many are open, and the last change. #}
{% macro count_adopted(load) %}
    {% set count, open_end = elt_dbt.warehouse_facts().count, elt_dbt.open_end() %}
    {% set is_kept = "_elt_deleted = 0 and valid_from < valid_to" %}
    {% set select %}
        select
            {{ count }}(case when {{ is_kept }} then 1 end) as versions,
            {{ count }}(case when {{ is_kept }} and valid_to = {{ open_end }} then 1 end) as open_rows,
            {{ count }}(case when _elt_deleted = 0 and valid_from = valid_to then 1 end) as timeless,
            {{ count }}(case when _elt_deleted = 1 then 1 end) as markers,
            max(case when {{ is_kept }} then case when valid_to = {{ open_end }} then valid_from else valid_to end end) as last_change
        from {{ load.adopted }}
    {% endset %}
    {% set found = elt_dbt.fetch_rows(select)[0] %}
    {% if not found.versions %}
        {% do elt_dbt.refuse(load, "adopted_nothing", load.original.identifier) %}
    {% endif %}
    {% if found.markers %}
        {% do load.notes.append(
            "Left out {}: here, a deleted key has no row.".format(
                elt_dbt.counted(found.markers | int, "delete marker")
            )
        ) %}
    {% endif %}
    {% if found.timeless %}
        {% do load.notes.append(
            "Left out {} with the same start and end.".format(
                elt_dbt.counted(found.timeless | int, "version")
            )
        ) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}

{# In the audit, an adoption is one load as of the old table's last change. #}
{% macro write_adoption(load, found) %}
    {% set versions = found.versions | int %}
    {% do load.update(
        as_of=found.last_change,
        memory={
            "kind": "ods_history",
            "adopted_at": found.last_change.isoformat(),
            "closed_before": versions - found.open_rows | int,
        },
    ) %}
    {% do load.notes.insert(
        0,
        "Adopted {} from {}.{}.".format(
            elt_dbt.counted(versions, "version"),
            load.original.schema,
            load.original.identifier,
        ),
    ) %}
    {% do elt_dbt.shape_tables(load) %}
    {% do elt_dbt.copy_adopted_rows(load) %}
    {% set counts = {"new": versions, "changed": 0, "deleted": 0, "identical": 0} %}
    {% set outcome = elt_dbt.accept(load, counts, "adopted") %}
    {% do outcome.update(as_of=load.as_of, open_rows=found.open_rows | int) %}
    {# A load that takes turns has committed by now, whatever becomes of grants and docs. #}
    {% if load.lock %} {% do load.report.update(outcome) %} {% endif %}
    {% do elt_dbt.finish_tables(load) %}
    {% do elt_dbt.commit_load() %}
    {% do load.report.update(outcome) %}
{% endmacro %}

{% macro copy_adopted_rows(load) %}
    {% set rows = elt_dbt.adopted_rows_sql(load) %}
    {% set own = {"valid_from": "valid_from", "valid_to": "valid_to"} %}
    {% if not load.key %}
        {% set rows = elt_dbt.number_copies_sql(load, rows, "valid_from") %}
        {% do own.update(_elt_copy="_elt_nth") %}
    {% endif %}
    {% do load.writes.append({"sql": elt_dbt.empty_table_sql(load.diff)}) %}
    {% do elt_dbt.copy_rows(load, "(" ~ rows ~ ") as adopted", load.target, own) %}
{% endmacro %}
