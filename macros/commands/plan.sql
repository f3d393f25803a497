{#
    `elt-dbt plan`: a dry run of this model's load, without hooks. The result goes into `report`.

    `scratch` may name a `stage` to read instead of the real one, and a `copy_of_history` with its
    own `audit`. With `applies`, the load is written to those copies, so that the next pending load
    can be planned on top of it. With `compares`, the whole source is compared with the history, and
    neither the as-of time nor max_deleted is checked.
#}
{% macro plan_load(report, scratch={}, applies=false, compares=false) %}
    {% set request = elt_dbt.new_request(model.config.materialized, report) %}
    {% do elt_dbt.begin_load() %}
    {% set request = elt_dbt.with_scratch(request.materialization.configure(request), scratch) %}
    {% if compares %}
        {% set settings = dict(request.settings, max_deleted=1) %}
        {% set request = dict(
            request, settings=settings, checks_time=false, uses_watermark=false
        ) %}
    {% endif %}
    {% if applies %} {% set lock = elt_dbt.take_lock(request) %}
    {% else %} {% do elt_dbt.lock_tables([request.target]) %}
    {% endif %}
    {% set request, stored, plan, result = elt_dbt.prepare_load(request) %}
    {% if result.diff %}
        {% do report.update(elt_dbt.preview_diff(plan, result, 10 if compares else 3)) %}
    {% endif %}
    {% if applies %}
        {% if plan %} {% do elt_dbt.write_load(request, stored, plan, result, lock) %} {% endif %}
        {% do elt_dbt.commit_load() %}
    {% elif result.counts.deleted and not plan.key %}
        {% do elt_dbt.check_closed_count(request, plan, result) %}
    {% endif %}
    {% do report.update(elt_dbt.outcome_of(result), schema_changes=result.schema_changes) %}
    {% do report.update(logged=result.state.logged or 0) %}
    {% if compares and result.open_rows and model.config.materialized == "ods_history" and request.settings.load == "incremental" %}
        {% do report.update(lost=elt_dbt.lost_rows(request, stored, plan, result)) %}
    {% endif %}
    {#
        A load counts only the versions that it opens, but a comparison counts every row that
        differs.
    #}
    {% if compares and result.rewritten %}
        {% do report.counts.update(changed=result.counts.changed + result.rewritten) %}
    {% endif %}
{% endmacro %}

{#
    The open rows whose keys have left the source without an incremental load noticing. `is_fault`
    says whether the settings should have detected those deletes.
#}
{% macro lost_rows(request, stored, plan, result) %}
    {% if not elt_dbt.unreceived_rows(stored, result) %} {{ return(none) }} {% endif %}
    {% set kept = "(" ~ result.open_rows ~ ") as kept" %}
    {% set rows = "(" ~ elt_dbt.rows_by_key_sql(kept, plan.key, result.diff, is_in=false) ~ ")" %}
    {% set is_fault = (
        true if plan.watermark and request.settings.detect_deletes is not false else false
    ) %}
    {{ return(dict(elt_dbt.first_keys(rows, plan.key, 10), is_fault=is_fault)) }}
{% endmacro %}

{#
    Runs before the threads start, because they would race to create the schemas for scratch or work
    tables.
#}
{% macro prepare_plans(relations, applies) %}
    {% for relation in relations | unique(true, "schema") if applies or elt_dbt.warehouse_facts().work_needs_schema %}
        {% do elt_dbt.require_schema(relation) %}
    {% endfor %}
{% endmacro %}

{# Returns the request with the scratch tables in place of the real ones. #}
{% macro with_scratch(request, scratch) %}
    {% set request = elt_dbt.with_stage(request, scratch.stage) if scratch.stage else request %}
    {% if not scratch.copy_of_history %} {{ return(request) }} {% endif %}
    {% if not load_cached_relation(scratch.audit) %}
        {% do elt_dbt.copy_history(request, scratch) %}
    {% endif %}
    {{ return(dict(request, target=scratch.copy_of_history, audit=scratch.audit)) }}
{% endmacro %}

{# Copies the history, its log and its audit rows. The first planned load of a table calls this. #}
{% macro copy_history(request, scratch) %}
    {#
        Checks the real tables first, since the copies cannot show a name that is too long or taken.
    #}
    {% do elt_dbt.inspect_history_tables(request) %}
    {% set history, copy = request.target, scratch.copy_of_history %}
    {% set name = elt_dbt.text_literal(elt_dbt.audit_name(request.audited)) %}
    {% set own_loads = "select * from {} as loads where relation = {}" %}
    {% do elt_dbt.create_table_from(scratch.audit, own_loads.format(request.audit, name)) %}
    {% set logs = elt_dbt.companion(history, "_log"), elt_dbt.companion(copy, "_log") %}
    {% for real, copied in [(history, copy), logs] if load_cached_relation(real) %}
        {% do elt_dbt.create_table_from(copied, "select * from " ~ real) %}
        {% do adapter.cache_added(copied.incorporate(dbt_created=true)) %}
    {% endfor %}
{% endmacro %}

{# Returns the columns that changed, and the first few new, changed and deleted rows. #}
{% macro preview_diff(plan, result, limit) %}
    {% set samples = [] %}
    {% for select in elt_dbt.changes_selects(plan, result, limit) %}
        {% for row in elt_dbt.fetch_rows(select) %}
            {% do samples.append(row.values() | list) %}
        {% endfor %}
    {% endfor %}
    {% set changed = elt_dbt.changed_columns(plan, result) if result.counts.changed else {} %}
    {{ return({"columns": plan.columns, "samples": samples, "changed_columns": changed}) }}
{% endmacro %}

{#
    A load notices rows that were duplicated by hand only when it closes them. A dry run closes
    none, so it counts the rows that would be closed.
#}
{% macro check_closed_count(request, plan, result) %}
    {% set identity = elt_dbt.stored_row_identity(plan) %}
    {% set same_row = elt_dbt.rows_agree(identity, "incoming", "kept", joining=true) %}
    {% set rows = "({}) as kept inner join {} as incoming on {}".format(
        result.open_rows, result.diff, same_row
    ) %}
    {% set found = elt_dbt.count_where(rows, {"closed": "incoming.indicator= 'D'"}).closed %}
    {% if found != result.counts.deleted %}
        {% do elt_dbt.refuse_mismatch(
            request, {"write": {"expected": result.counts.deleted}, "found": found}
        ) %}
    {% endif %}
{% endmacro %}

{# Drops this plan's scratch tables, and any left by plans that ran before the day `before`. #}
{% macro drop_scratch(schemas, token, before) %}
    {% for schema in schemas if elt_dbt.find_name(schema.schema, elt_dbt.schema_names(schema.database)) %}
        {% for table in list_relations_without_caching(schema.without_identifier()) %}
            {% set match = modules.re.match(
                "(?:_elt_)+plan_(([0-9]{8})[0-9a-f]{6})_", table["name"] | lower
            ) %}
            {% if match and (match[1] == token or match[2] < before) %}
                {% do elt_dbt.drop_table_if_there(
                    schema.incorporate(path={"identifier": table["name"]})
                ) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do elt_dbt.commit_load() %}
{% endmacro %}
