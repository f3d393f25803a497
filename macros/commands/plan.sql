{#
    `elt-dbt plan`: a dry run of this model's load, with no hooks. It fills `report`.
    `scratch` may name a `stage` to read in place of the real one, and a `copy_of_history` with
    its `audit`. With `applies`, the load is written to those, so that a further one can be planned.
    With `compares`, the whole source is read, whatever the time and however many rows are gone.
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
        {% do elt_dbt.foresee_closing(request, plan, result) %}
    {% endif %}
    {% do report.update(elt_dbt.outcome_of(result), schema_changes=result.schema_changes) %}
    {% do report.update(logged=result.state.logged or 0) %}
    {% if compares and result.open_rows and model.config.materialized == "ods_history" and request.settings.load == "incremental" %}
        {% do report.update(lost=elt_dbt.lost_rows(request, stored, plan, result)) %}
    {% endif %}
    {# A load counts the versions that it opens, and a comparison every row that differs. #}
    {% if compares and result.rewritten %}
        {% do report.counts.update(changed=result.counts.changed + result.rewritten) %}
    {% endif %}
{% endmacro %}

{# The open rows whose keys a source has lost unseen, and whether the settings expect none. #}
{% macro lost_rows(request, stored, plan, result) %}
    {% if not elt_dbt.unreceived_rows(stored, result) %} {{ return(none) }} {% endif %}
    {% set kept = "(" ~ result.open_rows ~ ") as kept" %}
    {% set rows = "(" ~ elt_dbt.rows_by_key_sql(kept, plan.key, result.diff, is_in=false) ~ ")" %}
    {% set is_fault = (
        true if plan.watermark and request.settings.detect_deletes is not false else false
    ) %}
    {{ return(dict(elt_dbt.first_keys(rows, plan.key, 10), is_fault=is_fault)) }}
{% endmacro %}

{# Comes before the threads start, which would race to create a schema for scratch or work tables. #}
{% macro prepare_plans(relations, applies) %}
    {% for relation in relations | unique(true, "schema") if applies or elt_dbt.warehouse_facts().work_needs_schema %}
        {% do elt_dbt.require_schema(relation) %}
    {% endfor %}
{% endmacro %}

{# The request, pointed at the scratch tables. #}
{% macro with_scratch(request, scratch) %}
    {% set request = elt_dbt.with_stage(request, scratch.stage) if scratch.stage else request %}
    {% if not scratch.copy_of_history %} {{ return(request) }} {% endif %}
    {% if not load_cached_relation(scratch.audit) %}
        {% do elt_dbt.copy_history(request, scratch) %}
    {% endif %}
    {{ return(dict(request, target=scratch.copy_of_history, audit=scratch.audit)) }}
{% endmacro %}

{# Done by the first of a table's planned loads. #}
{% macro copy_history(request, scratch) %}
    {# The copies cannot show what is wrong with the real names, or who has taken one. #}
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

{# Which columns changed, and the first rows of each indicator. #}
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

{# Rows that were copied by hand are found only as they are closed, and a dry run closes none. #}
{% macro foresee_closing(request, plan, result) %}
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

{# Drops this plan's scratch tables, and those that plans before the day `before` have left. #}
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
