{# One load, step by step. The dict `load` carries what each step finds to the next. #}
{% macro new_load(relation, kind, report=none) %}
    {% set as_of = var("elt_as_of", none) %}
    {{
        return(
            {
                "kind": kind,
                "target": relation,
                "audited": relation,
                "audit": elt_dbt.audit_relation() if report is none else elt_dbt.readable_audit(),
                "report": report,
                "reserved": elt_dbt.reserved_names(),
                "memory": {"kind": model.config.materialized},
                "as_of": elt_dbt.parse_time(run_started_at if as_of is none else as_of),
                "started": elt_dbt.utc_now(),
                "relations": [],
                "created": [],
                "work_tables": 0,
                "moves": 0,
                "writes": [],
                "schema_changes": [],
                "notes": [],
            }
        )
    }}
{% endmacro %}

{% macro load_table(load, select) %}
    {% do elt_dbt.lock_table(load.target) %}
    {% do load.update(settings=elt_dbt.read_settings(load)) %}
    {% do elt_dbt.await_turn(load, load.target) %}
    {% do load.kind.inspect(load) %}
    {% set nothing_staged = elt_dbt.read_stage(load) if load.settings.staged %}
    {% if nothing_staged %} {{ return(nothing_staged) }} {% endif %}

    {% if load.settings.follow == "target" and not load.tables.target %}
        {{
            return(
                elt_dbt.skipped(
                    "Not loaded: under follow: target, the history table must exist first."
                )
            )
        }}
    {% elif elt_dbt.partial_source() and not load.tables.target %}
        {# The models downstream need tables to read. #}
        {% do elt_dbt.plan_columns(load, select) %}
        {% do elt_dbt.shape_tables(load) %}
        {% do elt_dbt.apply_writes(load) %}
    {% endif %}
    {% if not load.compares %}
        {% set skip = elt_dbt.reason_to_skip(load) %}
        {% if skip %} {{ return(skip) }} {% endif %}
        {% do elt_dbt.check_time(load) %}
    {% endif %}
    {% do elt_dbt.check_mode(load) %}

    {% do elt_dbt.plan_columns(load, select) %}
    {% do elt_dbt.check_narrowed(load) %}
    {{ return(elt_dbt.accept(load, load.kind.load_rows(load, select))) }}
{% endmacro %}

{% macro load_history(load, select) %}
    {% set load_rows = (
        elt_dbt.load_events if load.settings.load == "events" else elt_dbt.load_state
    ) %}
    {{ return(load_rows(load, elt_dbt.source_rows_sql(load, elt_dbt.nestable(select)))) }}
{% endmacro %}

{# A full or an incremental load: the source says what each row is now. #}
{% macro load_state(load, source_rows) %}
    {% set work, counts = elt_dbt.judge_state(load, source_rows) %}
    {% set work = elt_dbt.without_identical(load, work, counts) %}
    {% do elt_dbt.shape_tables(load) %}
    {% do elt_dbt.close_versions(load, work, counts.changed + counts.deleted) %}
    {% do elt_dbt.open_versions(load, work, counts.new + counts.changed) %}
    {% do elt_dbt.replace_diff(load, work) %}
    {{ return(counts) }}
{% endmacro %}

{# The diff as a checked work table with one row per key, and its counts. #}
{% macro judge_state(load, source_rows) %}
    {% set work, counts = elt_dbt.store_diff(load, source_rows) %}
    {% do elt_dbt.note_watermark(load, work) %}
    {% if counts.repeats or load.key_retyped or (load.key and load.key_changed) %}
        {% do elt_dbt.check_open_rows(load) %}
    {% endif %}
    {% if counts.repeats %}
        {% set work = elt_dbt.settle_repeats(
            load, work, load.key, [elt_dbt.own_column("indicator", "text")]
        ) %}
        {% set counts = elt_dbt.count_diff(work) %}
    {% endif %}
    {% do elt_dbt.check_deletes(load, counts) %}
    {% if load.is_plan %} {% do elt_dbt.preview_diff(load, work, counts) %} {% endif %}
    {{ return((work, counts)) }}
{% endmacro %}

{# Runs the listed writes together with the audit's row. #}
{% macro accept(load, counts, status="loaded") %}
    {% do counts.pop("repeats", none) %}
    {% set outcome = {
        "status": status,
        "counts": counts,
        "message": (load.schema_changes + load.notes) | join(" ") or none,
    } %}
    {% do load.writes.append({"sql": elt_dbt.audit_insert_sql(load, outcome)}) %}
    {% do elt_dbt.apply_writes(load) %}
    {{ return(outcome) }}
{% endmacro %}

{% macro reason_to_skip(load) %}
    {% set flag = elt_dbt.partial_source() %}
    {% if flag %}
        {{ return(elt_dbt.skipped("Not loaded: " ~ flag ~ " hides rows of the source.")) }}
    {% elif load.last and load.last.as_of == load.as_of and load.tables.target and not load.undone %}
        {{
            return(
                elt_dbt.skipped("Already loaded as of " ~ load.as_of ~ " UTC.", "already_loaded")
            )
        }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{% macro partial_source() %}
    {{
        return(
            "--empty"
            if flags.EMPTY
            else "--sample" if invocation_args_dict.get("sample") else none
        )
    }}
{% endmacro %}

{% macro skipped(message, reason=none) %}
    {{ return({"status": "skipped", "reason": reason, "message": message}) }}
{% endmacro %}

{% macro work_table(load, select) %}
    {% do load.update(work_tables=load.work_tables + 1) %}
    {{ return(elt_dbt.create_work_table("_elt_work_" ~ load.work_tables, select)) }}
{% endmacro %}

{# A planner that refuses a window over a constant cannot see one in a work table. #}
{% macro window_input(load, select) %}
    {% if not elt_dbt.warehouse_facts().refuses_constant_windows %} {{ return(select) }} {% endif %}
    {{ return("select * from " ~ elt_dbt.work_table(load, select)) }}
{% endmacro %}
